#include <gmock/gmock.h>

#include "planted.h"

namespace rlinsight::testing {
namespace {

struct LaneTotals {
  std::uint64_t events = 0;
  Nanos busy = 0;
  Nanos longest = 0;
};

// Decodes the stream lanes by the format's description alone.
LaneTotals stream_totals(const Detail& detail) {
  std::size_t at = 0;
  const auto next = [&] {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(detail.bytes.at(at++));
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  };
  LaneTotals totals;
  for (const DetailLane& lane : detail.lanes) {
    for (std::uint32_t item = 0; item < lane.items; ++item) {
      next();
      const std::uint64_t length = next();
      const bool folded = (next() & 4U) != 0;
      const std::uint64_t count = folded ? next() : 1;
      const std::uint64_t busy = folded ? next() : length;
      if (lane.type != LaneType::Stream) continue;
      totals = {totals.events + count, totals.busy + static_cast<Nanos>(busy),
                std::max(totals.longest, static_cast<Nanos>(length))};
    }
  }
  EXPECT_EQ(at, detail.bytes.size());
  return totals;
}

}  // namespace

TEST(Digest, FiguresAreUnionsClippedToTheSpan) {
  const Digest digest = digest_of(PlantedCapture()
                                      .range("update_actor", 100, 200)
                                      .op(WorkKind::Compute, 90, 120)
                                      .op(WorkKind::Compute, 110, 130)
                                      .op(WorkKind::Comm, 125, 150)
                                      .op(WorkKind::Copy, 145, 160, "copy")
                                      .op(WorkKind::Compute, 300, 310));
  const auto listed = [](const DeviceFigures& one) {
    return std::vector{one.window, one.busy, one.compute, one.comm, one.exposed_comm, one.copy};
  };
  EXPECT_THAT(listed(digest.spans.at(0).figures), ::testing::ElementsAre(60, 60, 30, 25, 20, 15));
  EXPECT_EQ(digest.spans[0].idle(), 40);
  EXPECT_THAT(listed(digest.capture.devices.at(0).figures), ::testing::ElementsAre(220, 80, 50, 25, 20, 15));
}

TEST(Digest, SpansAreOutermostStagesAndStartEndRanges) {
  const Digest digest = digest_of(PlantedCapture()
                                      .range("train_batch", 10, 20)
                                      .range("train_batch", 10, 50)
                                      .range("update_actor", 10, 50)
                                      .range("ProfilerStep#1", 0, 100)
                                      .range("nested timer", 20, 30, true)
                                      .range("compute_log_prob", 50, 60));
  std::vector<std::string> roles;
  roles.reserve(digest.spans.size());
  for (const Span& span : digest.spans) roles.push_back(span.role);
  EXPECT_THAT(roles, ::testing::ElementsAre("update_actor", "nested timer", "compute_log_prob"));
  EXPECT_EQ(digest.spans[0].idle(), std::nullopt);
}

TEST(Digest, EachProcessOfACaptureGetsItsOwnWork) {
  PlantedCapture capture;
  capture.range("update_actor", 0, 100).op(WorkKind::Compute, 10, 20).op(WorkKind::Comm, 30, 90);
  capture.trace().streams[StreamId{1}] = {145, 1, "stream 7"};
  const Digest digest = digest_of(capture);
  EXPECT_EQ(digest.spans.at(0).figures.busy, 10);
  EXPECT_EQ(digest.capture.devices.at(1).figures.comm, 60);
}

TEST(Digest, FoldingKeepsEveryEventAndNanosecondAndNeverCrossesALongGap) {
  PlantedCapture capture;
  for (Nanos i = 0; i < 5000; ++i) {
    const Nanos start = 1000 * i + (i < 2500 ? 0 : kSecond);
    capture.op(WorkKind::Compute, start, start + 300);
  }
  for (const std::size_t budget : {std::size_t{1'000'000}, std::size_t{5000}, std::size_t{200}}) {
    const Detail detail = digest_of(capture, {budget}).capture.detail;
    const LaneTotals totals = stream_totals(detail);
    EXPECT_LE(detail.bytes.size(), budget);
    EXPECT_EQ(detail.folded_below > 0, budget < 1'000'000);
    EXPECT_EQ(totals.events, 5000U);
    EXPECT_EQ(totals.busy, 5000 * 300);
    EXPECT_LT(totals.longest, kSecond);
  }
}

}  // namespace rlinsight::testing
