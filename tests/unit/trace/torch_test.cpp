#include <gmock/gmock.h>

#include "parsed.h"

namespace rlinsight::testing {
namespace {

using ::testing::ElementsAre;

Trace torch_trace(const std::string& path, std::string_view events, std::string_view trailer = "") {
  TempFolder folder;
  folder.write(path, fmt::format(R"({{"traceEvents": [{}]{}}})", events, trailer));
  return parse_all(folder).at(0);
}

constexpr std::string_view kOneKernel =
    R"({"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":5,"dur":1})";

}  // namespace

TEST(Torch, KeepsDeviceWorkAndAnnotationsOfEveryVintage) {
  const Trace trace = torch_trace(
      "t.json", R"(
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_Generic","pid":2,"tid":7,"ts":10,"dur":1},
    {"ph":"X","cat":"Kernel","name":"gemm","pid":2,"tid":"stream 7","ts":11.001,"dur":2},
    {"ph":"X","cat":"Memset","name":"Memset","pid":2,"tid":"stream 7","ts":14,"dur":1},
    {"ph":"X","cat":"gpu_user_annotation","name":"update_actor","pid":2,"tid":7,"ts":10,"dur":5},
    {"ph":"X","cat":"cuda_sync","name":"Stream Sync","pid":2,"tid":1000007,"ts":10,"dur":5},
    {"ph":"X","cat":"user_annotation","name":"nccl:all_reduce","pid":90,"tid":90,"ts":9,"dur":1},
    {"ph":"X","cat":"Operator","name":"update_actor","pid":90,"tid":"90","ts":8,"dur":8},
    {"ph":"X","cat":"cpu_instant_event","name":"[memory]","pid":90,"tid":90,"ts":9,"dur":99999},
    {"ph":"i","name":"Record Window End","pid":"","tid":"","ts":99999})",
      R"(, "distributedInfo": {"rank": 3, "world_size": 8}, "baseTimeNanoseconds": 1767189312000000000)");
  EXPECT_THAT(op_lines(trace), ElementsAre("ncclDevKernel_Generic comm 2 10000-11000",
                                           "gemm compute 2 11001-13001", "Memset copy 2 14000-15000"));
  EXPECT_THAT(range_lines(trace), ElementsAre("update_actor 8000-16000", "nccl:all_reduce 9000-10000"));
  EXPECT_EQ(trace.extent.interval(), (Interval{8000, 16000}));
  EXPECT_EQ(trace.base, 1'767'189'312'000'000'000);
  EXPECT_EQ(trace.origin.rank, 3);
  EXPECT_EQ(trace.origin.world_size, 8);
}

TEST(Torch, ARankMayBeWrittenAsAFloat) {
  const Trace trace =
      torch_trace("t.json", R"({"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":1})",
                  R"(, "distributedInfo": {"rank": 3.0, "world_size": 8.5})");
  EXPECT_EQ(trace.origin.rank, 3);
  EXPECT_EQ(trace.origin.world_size, std::nullopt);
}

TEST(Torch, EventsThatLostTheirTimeDoNotStretchTheCapture) {
  const Trace trace = torch_trace("t.json", R"(
    {"ph":"X","cat":"kernel","name":"lost","pid":0,"tid":7,"ts":0,"dur":0},
    {"ph":"X","cat":"kernel","name":"clamped","pid":0,"tid":7,"ts":0,"dur":4},
    {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":7000000000000,"dur":1})");
  EXPECT_EQ(trace.extent.interval().length(), 1000);
  EXPECT_EQ(trace.ops.size(), 1U);
  ASSERT_THAT(codes_of(trace), ElementsAre("untimed_events"));
  EXPECT_EQ(trace.diagnostics[0].count, 2U);
}

TEST(Torch, AKernelThatLostOnlyItsStartDoesNotLastForWeeks) {
  const Trace trace = torch_trace("t.json", R"(
    {"ph":"X","cat":"kernel","name":"clamped","pid":0,"tid":7,"ts":0,"dur":1400000000090},
    {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1400000000000,"dur":1})");
  EXPECT_EQ(trace.extent.interval().length(), 1000);
  EXPECT_EQ(trace.ops.size(), 1U);
  EXPECT_THAT(codes_of(trace), ElementsAre("untimed_events"));
}

TEST(Torch, AKernelWithoutATimeIsALoss) {
  EXPECT_THAT(codes_of(torch_trace(
                  "t.json", R"({"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":nan,"dur":1})")),
              ::testing::Contains("bad_record"));
}

TEST(Torch, ReadsEveryLayoutsNames) {
  // role, rank, step, replica
  const std::vector<std::pair<std::string, std::string>> cases{
      {"run/prof_start_1_end_2_rank_5.json", "run 5 -1 -1"},
      {"actor_update/prof_rank-12_4007_20260101.json.gz", "actor_update 12 -1 -1"},
      {"actor_update/actor_actor-update_rank1-of-8_tp0_pid9_20260402103000000_cycle2.json.gz",
       "actor_update 1 -1 -1"},
      {"run/"
       "actor-rollout-ref_actor-update_step2_rank3-of-8_tp0-pp1-dp0-cp0_pid9_20260402103000000_mb1-2.json.gz",
       "actor-update 3 2 -1"},
      {"run/actor-rollout-ref_train_step10_rank0_pid9_20260402103000000.json.gz", "train 0 10 -1"},
      {"agent_loop_rollout_replica_2/dp0_pp0_tp1_dcp0_ep0_rank1.1771730291744166997.pt.trace.json.gz",
       "agent_loop_rollout_replica_2 1 -1 2"},
      {"run/rollout-replica3-globalrank7_inst-rank-1.17717302917.pt.trace.json", "rollout-replica3 1 -1 3"},
      {"agent_loop_rollout_replica_0/17/1771730291.5-TP-3-DECODE.trace.json.gz",
       "agent_loop_rollout_replica_0 3 -1 0"},
      {"e2e/global_step_4/frank2_host.json", "e2e -1 4 -1"},
  };
  for (const auto& [path, expected] : cases) {
    const Trace trace = torch_trace(path, kOneKernel);
    EXPECT_EQ(fmt::format("{} {} {} {}", trace.role, trace.origin.rank.value_or(-1),
                          trace.origin.step.value_or(-1), trace.origin.replica.value_or(-1)),
              expected);
  }
}

}  // namespace rlinsight::testing
