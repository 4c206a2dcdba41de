#include "rlinsight/trace/capture_reader.h"

#include <gmock/gmock.h>

#include <atomic>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"

namespace rlinsight::capture_reader_test {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

std::atomic<int>& parses() {
  static std::atomic<int> count;
  return count;
}

// A format whose trace says in its role what was asked for. The name of a file says what is odd about it.
Trace parse_planted(const InputFile& file, const ParseOptions& options) {
  ++parses();
  if (file.relative == "huge" && options.needs.host_ops)
    throw Error("it has too many names", problems::kTooLarge);
  Trace trace{.role = std::string(options.needs.host_ops ? "+host" : "") +
                      (options.needs.counters ? "+counters" : "")};
  if (file.relative == "bad op" && options.needs.host_ops)
    trace.diagnostics = {diagnose(problems::kBadRecord, file.relative, "left out 1 event")};
  if (file.relative == "cut") trace.diagnostics = {diagnose(problems::kCutFile, file.relative, "it is cut")};
  if (file.relative == "rank7") trace.origin.rank = 7;
  trace.extent.add({1, 2});
  return trace;
}

template <bool InOrder>
struct Describe {
  static constexpr std::string_view kName = InOrder ? "describe in order" : "describe";
  static constexpr bool kInOrder = InOrder;

  TraceNeeds wanted;
  bool refuses = false;

  [[nodiscard]] TraceNeeds needs() const { return wanted; }

  std::string operator()(const ParsedCapture& capture) const {
    if (refuses) throw Error("it has too many spans");
    return any_loss(capture.trace.diagnostics) ? "lost" : capture.file + capture.trace.role;
  }
};

class OneRead : public ::testing::Test {
 protected:
  OneRead() { parses() = 0; }

  template <typename Reducer>
  void request(const std::string& file, Reducer reducer, std::vector<std::string>& parts,
               std::uint64_t size = 1) {
    reader.request(
        {&format, {{.relative = file, .size = size}}}, reducer,
        [&parts](std::string part) { parts.push_back(std::move(part)); }, failures);
  }

  TraceFormat format{.name = "planted", .parse = parse_planted};
  Cluster cluster{nullptr, 3};
  Input files;
  StageTable stages;
  KernelTable kernels;
  CaptureReader reader{cluster, files, stages, kernels, NumberSet{{{0, 3}}}};
  Diagnostics failures;
  std::vector<std::string> first;
  std::vector<std::string> second;
};

TEST_F(OneRead, ParsesACaptureOnceForTheUnionOfTheNeeds) {
  request("a", Describe<false>{{.host_ops = true}}, first);
  request("b", Describe<false>{{.host_ops = true}}, first);
  request("a", Describe<false>{{.counters = true}}, second);
  reader.read("capture");
  EXPECT_EQ(parses(), 2);
  EXPECT_THAT(first, UnorderedElementsAre("a+host+counters", "b+host"));
  EXPECT_THAT(second, ElementsAre("a+host+counters"));
}

TEST_F(OneRead, OneViewsNeedsDoNotCostAnotherItsCapture) {
  for (const char* file : {"huge", "bad op"}) {
    request(file, Describe<false>{}, first);
    request(file, Describe<false>{{.host_ops = true}}, second);
  }
  reader.read("capture");
  EXPECT_THAT(first, UnorderedElementsAre("huge", "bad op"));
  EXPECT_THAT(second, ElementsAre("lost", "lost"));
}

TEST_F(OneRead, ParsesACutFileOnce) {
  request("cut", Describe<false>{}, first);
  request("cut", Describe<false>{{.host_ops = true}}, second);
  reader.read("capture");
  EXPECT_EQ(parses(), 1);
}

TEST_F(OneRead, AReducerThatThrowsLosesOnlyItsOwnPart) {
  request("a", Describe<false>{.refuses = true}, first);
  request("a", Describe<false>{}, second);
  reader.read("capture");
  EXPECT_THAT(first, IsEmpty());
  EXPECT_THAT(second, ElementsAre("a"));
  ASSERT_EQ(failures.size(), 1U);
  EXPECT_EQ(failures[0].file, "a");
  EXPECT_EQ(failures[0].severity, Severity::Loss);
}

TEST_F(OneRead, GivesNoPartOfAnUnwantedRank) {
  request("rank7", Describe<false>{}, first);
  reader.read("capture");
  EXPECT_THAT(first, IsEmpty());
  EXPECT_THAT(failures, IsEmpty());
}

TEST_F(OneRead, DeliversByPathOnRequestThoughTheLargestIsReadFirst) {
  request("c", Describe<true>{}, first, 300);
  request("a", Describe<true>{}, first, 1);
  request("b", Describe<true>{}, first, 20);
  reader.read("capture");
  EXPECT_THAT(first, ElementsAre("a", "b", "c"));
}

}  // namespace rlinsight::capture_reader_test
