#include "views/schedule/readers/primus.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "support/temp_folder.h"

namespace rlinsight::primus {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// `count` ops of 1 ms, one every 2 ms.
std::string arrays(std::string_view kind, int count, int first) {
  std::vector<int> starts;
  std::vector<int> ends;
  for (int op = 0; op < count; ++op) {
    starts.push_back(first + (2 * op));
    ends.push_back(starts.back() + 1);
  }
  return fmt::format(R"("{0}_start": [{1}], "{0}_end": [{2}])", kind, fmt::join(starts, ", "),
                     fmt::join(ends, ", "));
}

std::string entry(int ops, std::string_view more = "") {
  return fmt::format(R"({{"total": 1e6, "memory": 1.5, {}, {}{}}})", arrays("fwd", ops, 0),
                     arrays("bwd", ops, 100), more);
}

class PrimusDumps : public ::testing::Test {
 protected:
  void write_config(int stages, int chunks, int micro_batches) {
    folder.write("config.json", fmt::format(R"({{"pp_size": {}, "vp_size": {}, "num_mbs": {}}})", stages,
                                            chunks, micro_batches));
  }

  ScheduleRun read(std::string_view first_rank) {
    folder.write("pp_rank_0.json", first_rank);
    diagnostics.clear();
    const std::vector<PrimusDump> dumps = find_primus_dumps(list_files({folder.path()}), false);
    return read_primus_dump(dumps.at(0), {.ranks = {{{0, 0}}}}, 1, diagnostics).run;
  }

  // Each op as "micro-batch.chunk".
  std::string labels(const std::string& one_entry, PipelineOpKind kind) {
    const ScheduleRun run = read("{\"1\": " + one_entry + "}");
    std::vector<std::string> found;
    for (const PipelineOp& op : run.iterations.at(0).ranks.at(0).ops) {
      if (op.kind == kind) found.push_back(fmt::format("{}.{}", op.micro_batch, op.chunk));
    }
    return fmt::format("{}", fmt::join(found, " "));
  }

  [[nodiscard]] std::vector<std::string> codes() const {
    std::vector<std::string> found;
    for (const Diagnostic& one : diagnostics) found.push_back(one.code);
    return found;
  }

  testing::TempFolder folder;
  Diagnostics diagnostics;
};

TEST_F(PrimusDumps, BackwardWithoutIdsStartsAtTheLastChunk) {
  write_config(2, 2, 4);
  EXPECT_EQ(labels(entry(8), PipelineOpKind::Forward), "0.0 1.0 0.1 1.1 2.0 3.0 2.1 3.1");
  EXPECT_EQ(labels(entry(8), PipelineOpKind::Backward), "0.1 1.1 0.0 1.0 2.1 3.1 2.0 3.0");
  EXPECT_THAT(codes(), IsEmpty());
}

TEST_F(PrimusDumps, LabelsASmallerLastGroupAndASmallerBatch) {
  write_config(2, 2, 8);
  EXPECT_EQ(labels(entry(6), PipelineOpKind::Forward), "0.0 1.0 0.1 1.1 2.0 2.1");
  EXPECT_THAT(codes(), ElementsAre("other_batch_size"));
}

TEST_F(PrimusDumps, IdsWinAndWeightGradientsFollowTheirBackwards) {
  write_config(2, 2, 2);
  const std::string split =
      entry(4, ", " + arrays("wgrad", 4, 200) + R"(, "wgrad_minibatch": [], "wgrad_chunk": [],
      "fwd_minibatch": [0, 0, 1, 1], "fwd_chunk": [0, 1, 0, 1], "bwd_minibatch": [0, 0, 1, 1], "bwd_chunk": [1, 0, 1, 0])");
  EXPECT_EQ(labels(split, PipelineOpKind::Forward), "0.0 0.1 1.0 1.1");
  EXPECT_EQ(labels(split, PipelineOpKind::WeightGradient), "0.1 0.0 1.1 1.0");
  EXPECT_EQ(labels(entry(4, ", " + arrays("wgrad", 2, 200)), PipelineOpKind::WeightGradient), "-1.0 -1.0");
}

TEST_F(PrimusDumps, AValueLostInTheMiddleCostsOnlyItsOp) {
  write_config(1, 1, 3);
  EXPECT_EQ(labels(R"({"total": 9, "fwd_start": [0, 2, 4], "fwd_end": [1, 5]})", PipelineOpKind::Forward),
            "0.0 2.0");
  ASSERT_THAT(codes(), ElementsAre("unequal_arrays"));
  EXPECT_THAT(diagnostics[0].message, HasSubstr("iteration 1: fwd_start has 3 and fwd_end has 2 values"));
  EXPECT_EQ(labels(R"({"total": 9, "fwd_start": [0, 4], "fwd_end": [1, 3, 5]})", PipelineOpKind::Forward),
            "0.0 2.0");
}

TEST_F(PrimusDumps, NamesImpossibleValues) {
  write_config(1, 1, 4);
  EXPECT_EQ(
      labels(R"({"fwd_start": [0, NaN, 9, 1e300], "fwd_end": [1, 3, 5, 1e301]})", PipelineOpKind::Forward),
      "0.0");
  EXPECT_THAT(codes(), ElementsAre("bad_record", "doubtful_total"));
  write_config(1, 1, 2);
  EXPECT_EQ(labels(entry(2, R"(, "fwd_minibatch": [1e12, 1])"), PipelineOpKind::Forward), "-1.0 1.0");
  EXPECT_THAT(codes(), ElementsAre("bad_record"));
}

TEST_F(PrimusDumps, AnEvaluationHasNoBackwardAndIsWhole) {
  write_config(1, 1, 2);
  const ScheduleRun run = read(fmt::format(R"({{"10": {}, "9": {{"total": 5, {}, {}}}}})", entry(2),
                                           arrays("fwd", 2, 0), arrays("bwd", 0, 0)));
  ASSERT_EQ(run.iterations.size(), 2U);
  EXPECT_EQ(run.iterations[0].number, 9);
  EXPECT_EQ(run.iterations[0].ranks[0].ops.size(), 2U);
  EXPECT_THAT(codes(), IsEmpty());
}

TEST_F(PrimusDumps, EveryCutIsALossAndKeepsTheIterationsBeforeIt) {
  write_config(1, 1, 1);
  const std::string first = "{\"1\": " + entry(1);
  const std::string whole = first + ", \"2\": " + entry(1) + "}";
  for (std::size_t length = 0; length < whole.size() - 1; ++length) {
    EXPECT_EQ(read(whole.substr(0, length)).iterations.size(), length < first.size() ? 0U : 1U) << length;
    EXPECT_THAT(codes(), ElementsAre(length == 0 ? "empty_file" : "cut_file")) << length;
  }
  EXPECT_EQ(read(whole + "3]}}").iterations.size(), 2U);
  EXPECT_THAT(codes(), ElementsAre("corrupt_file"));
  EXPECT_THAT(read("[1, 2]").missing_ranks, ElementsAre(0));
  EXPECT_THAT(codes(), ElementsAre("foreign_file"));
}

TEST_F(PrimusDumps, ReadsIterationsThatOutgrowTheWindow) {
  constexpr int kOps = 12'000;
  write_config(1, 1, kOps);
  const ScheduleRun run = read(fmt::format(R"({{"1": {0}, "2": {0}}})", entry(kOps)));
  ASSERT_EQ(run.iterations.size(), 2U);
  EXPECT_EQ(run.iterations[1].ranks[0].ops.size(), 2U * kOps);
  EXPECT_THAT(codes(), IsEmpty());
}

}  // namespace
}  // namespace rlinsight::primus
