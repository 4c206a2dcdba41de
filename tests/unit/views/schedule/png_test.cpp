#include <gmock/gmock.h>

#include <random>

#include "support/decoded_png.h"
#include "views/schedule/outputs/marks.h"
#include "views/schedule/outputs/outputs.h"
#include "views/schedule/outputs/style.h"
#include "views/schedule/png/layout.h"
#include "views/schedule/png/words.h"

namespace rlinsight::schedule_picture {
namespace {

using enum PipelineOpKind;
using namespace schedule_marks;

constexpr Interval kAlways{0, kLatestTime};

PipelineOp op_at(Nanos start, Nanos end, PipelineOpKind kind = Forward) {
  return {.start = start, .end = end, .kind = kind};
}

ScheduleRun run_lasting(const std::vector<Nanos>& times, std::uint32_t ranks) {
  ScheduleRun run{.name = "run", .stages = ranks};
  for (const Nanos time : times) {
    PipelineIteration iteration{.number = std::ssize(run.iterations), .time = time};
    for (std::uint32_t rank = 0; rank < ranks; ++rank) iteration.ranks.push_back({.rank = rank});
    run.iterations.push_back(iteration);
  }
  return run;
}

Image picture_of(const std::vector<PipelineOp>& ops, Nanos time) {
  Schedule schedule{.runs = {run_lasting({time}, 1)}};
  schedule.runs[0].iterations[0].ranks[0].ops = ops;
  const Image whole = decoded_png(schedule_png(schedule, {}, {1000, 1}));
  constexpr int kBelowLegend = 100;
  constexpr int kFirstStrip = 90;
  Image rows(whole.width(), kFirstStrip, kWhite);
  std::copy_n(&whole.at(0, kBelowLegend), rows.width() * rows.height(), &rows.at(0, 0));
  return rows;
}

PixelPatch patch_of(const Image& image, PipelineOpKind kind) {
  const Color color = schedule_style::op_color(kind, 0, 1);
  return pixels_where(image, [&](Color pixel) { return pixel == color; });
}

TEST(ScheduleMarks, HoldEveryOpOnceAndNeverCoverAVisibleBubble) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same ops each time
  std::vector<PipelineOp> ops;
  Nanos now = 0;
  Nanos busy = 0;
  for (int i = 0; i < 5000; ++i) {
    now += random() % 8 == 0 ? static_cast<Nanos>(random() % 300) : 0;
    const auto length = static_cast<Nanos>(random() % 60);
    ops.push_back(op_at(now, now + length));
    now += length;
    busy += length;
  }
  for (const double pixel : {0.5, 20.0, 100.0, 1e6}) {
    const PipelineOp* next = ops.data();
    Nanos covered = 0;
    for (const Mark& mark : marks_of(ops, kAlways, pixel)) {
      ASSERT_EQ(mark.first, next);
      for (std::size_t i = 1; i < mark.count; ++i) ASSERT_LT(next[i].start - next[i - 1].end, pixel);
      next += mark.count;
      covered += mark.busy;
    }
    EXPECT_EQ(next, ops.data() + ops.size());
    EXPECT_EQ(covered, busy);
  }
}

TEST(ScheduleMarks, CountAFusedPairOnceWhenFolded) {
  const std::vector ops{op_at(0, 10), op_at(0, 10, Backward), op_at(15, 20, WeightGradient)};
  const std::vector<Mark> marks = marks_of(ops, kAlways, 100);
  ASSERT_EQ(marks.size(), 1U);
  EXPECT_EQ(marks[0].busy, 15);
  EXPECT_THAT(marks[0].work, testing::ElementsAre(10, 10, 5));
}

TEST(ScheduleLayout, DrawsOnlyTheTypicalIterationUnlessSomeAreChosen) {
  Schedule schedule{.runs = {run_lasting({900, 120, 100}, 2)}};
  schedule.runs[0].typical = 1;
  const Layout layout = lay_out(schedule);
  ASSERT_EQ(layout.strips.size(), 1U);
  EXPECT_EQ(layout.strips[0].iteration->number, 1);
  EXPECT_EQ(layout.axis, 120);
  EXPECT_EQ(layout.left_out, 0U);
  EXPECT_THAT(subtitle_of(schedule), testing::HasSubstr("3 iterations, of which each run's typical one"));
}

TEST(ScheduleLayout, WrapsAnOutlierInsteadOfSqueezingTheOthers) {
  Schedule schedule{.runs = {run_lasting({350, 100, 120}, 2)}, .iterations_chosen = true};
  schedule.runs[0].typical = 1;
  const Layout layout = lay_out(schedule);
  EXPECT_EQ(layout.axis, 120);
  std::vector<Nanos> starts;
  starts.reserve(layout.strips.size());
  for (const Strip& strip : layout.strips) starts.push_back(strip.time.start);
  EXPECT_THAT(starts, testing::ElementsAre(0, 120, 240, 0, 0));
}

TEST(ScheduleLayout, GivesFarLongerRunsAnAxisOfTheirOwn) {
  const Schedule schedule{.runs = {run_lasting({100}, 1), run_lasting({4000}, 1), run_lasting({250}, 1)}};
  const std::vector<Strip> strips = lay_out(schedule).strips;
  ASSERT_EQ(strips.size(), 3U);
  EXPECT_EQ(strips[0].time.length(), 250);
  EXPECT_EQ(strips[1].run, &schedule.runs[2]);
  EXPECT_TRUE(strips[1].ends_axis);
  EXPECT_EQ(strips[2].time.length(), 4000);
  EXPECT_TRUE(strips[2].starts_axis);
}

TEST(ScheduleLayout, CountsTheIterationsThatDoNotFitAndKeepsTheTypicalOne) {
  Schedule schedule{.runs = {run_lasting(std::vector<Nanos>(500, 100), 64)}, .iterations_chosen = true};
  schedule.runs[0].typical = 499;
  const Layout layout = lay_out(schedule);
  EXPECT_GT(layout.left_out, 0U);
  EXPECT_EQ(layout.left_out + layout.strips.size(), 500U);
  EXPECT_EQ(layout.strips.back().iteration->number, 499);
}

TEST(ScheduleLayout, AddsCloseUpsOfBothEndsOfADenseIteration) {
  Schedule schedule{.runs = {run_lasting({10'000}, 1)}};
  for (Nanos start = 0; start < 10'000; start += 10) {
    schedule.runs[0].iterations[0].ranks[0].ops.push_back(op_at(start, start + 10));
  }
  const std::vector<Strip> strips = lay_out(schedule).strips;
  ASSERT_EQ(strips.size(), 3U);
  EXPECT_EQ(strips[1].time, (Interval{0, 2000}));
  EXPECT_EQ(strips[2].time, (Interval{8000, 10'000}));
}

TEST(ScheduleLayout, KeepsARowForALostRank) {
  Schedule schedule{.runs = {run_lasting({100}, 3)}};
  std::vector<PipelineRank>& ranks = schedule.runs[0].iterations[0].ranks;
  ranks.erase(ranks.begin() + 1);
  schedule.runs[0].missing_ranks = {1};
  const std::vector<Row> rows = lay_out(schedule).strips.at(0).rows;
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[1].rank, 1U);
  EXPECT_EQ(rows[1].work, nullptr);
}

TEST(SchedulePng, DrawsBoxesInProportionToTheirTimes) {
  const Image image = picture_of({op_at(0, kSecond), op_at(2 * kSecond, 4 * kSecond, Backward)}, 4 * kSecond);
  const PixelPatch forward = patch_of(image, Forward);
  const PixelPatch backward = patch_of(image, Backward);
  ASSERT_GT(forward.width(), 150);
  EXPECT_NEAR(backward.width(), 2 * forward.width(), 3);
  EXPECT_NEAR(backward.left - forward.right, forward.width(), 3);
}

TEST(SchedulePng, ShowsBothHalvesOfAFusedPair) {
  const Image image = picture_of({op_at(0, kSecond), op_at(0, kSecond, Backward)}, kSecond);
  const PixelPatch forward = patch_of(image, Forward);
  const PixelPatch backward = patch_of(image, Backward);
  ASSERT_GT(forward.count, 0);
  EXPECT_EQ(forward.bottom, backward.top);
  EXPECT_NEAR(forward.height(), backward.height(), 1);
}

TEST(SchedulePng, ShowsAnOpOfOneNanosecond) {
  EXPECT_EQ(patch_of(picture_of({op_at(kSecond, kSecond + 1)}, 2 * kSecond), Forward).width(), 1);
}

TEST(SchedulePng, GivesFoldedOpsTheirShareOfTheRow) {
  std::vector<PipelineOp> ops;
  for (Nanos start = 0; start < 40'000; start += 4) {
    ops.push_back(op_at(start, start + 1));
    ops.push_back(op_at(start + 1, start + 3, Backward));
  }
  const Image image = picture_of(ops, 40'000);
  const double row = patch_of(picture_of({op_at(0, 40'000)}, 40'000), Forward).count;
  EXPECT_NEAR(patch_of(image, Forward).count / row, 0.25, 0.03);
  EXPECT_NEAR(patch_of(image, Backward).count / row, 0.5, 0.03);
}

}  // namespace
}  // namespace rlinsight::schedule_picture
