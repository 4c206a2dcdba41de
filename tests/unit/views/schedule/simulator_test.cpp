#include "views/schedule/simulator/simulator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <tuple>

#include "rlinsight/base/error.h"

namespace rlinsight::simulator_test {
namespace {

using Kind = PipelineOpKind;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

SimulationRequest request_of(const std::string& schedule, int ranks, int micro_batches, Nanos forward = 1000,
                             Nanos backward = 1000, Nanos wgrad = 1000) {
  return {.schedule = schedule,
          .pp_size = ranks,
          .micro_batches = micro_batches,
          .forward = forward * kMillisecond,
          .backward = backward * kMillisecond,
          .wgrad = wgrad * kMillisecond};
}

PipelineIteration iteration_of(const SimulationRequest& request) {
  return simulate(request).run.iterations.at(0);
}

std::vector<Nanos> totals_ms(const PipelineIteration& iteration) {
  std::vector<Nanos> totals;
  totals.reserve(iteration.ranks.size());
  for (const PipelineRank& rank : iteration.ranks) totals.push_back(rank.total / kMillisecond);
  return totals;
}

std::vector<double> memories(const PipelineIteration& iteration) {
  std::vector<double> peaks;
  peaks.reserve(iteration.ranks.size());
  for (const PipelineRank& rank : iteration.ranks) peaks.push_back(rank.memory.value());
  return peaks;
}

std::string refusal_of(const SimulationRequest& request) {
  try {
    simulate(request);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

// The schedules of Primus's stock pp_simulation.yaml.
std::vector<PipelineIteration> stock(int ranks, int micro_batches, Nanos forward, Nanos backward,
                                     Nanos wgrad) {
  std::vector<SimulationRequest> requests;
  for (const std::string name :
       {"basic_1f1b.Schedule1F1B", "zerobubble.ScheduleZeroBubble",
        "interleaved_1f1b.ScheduleInterleaved1F1B", "zbv_formatted.ScheduleZBVFormatted",
        "zbv_greedy.ScheduleZBVGreedy", "zbv_greedy.ScheduleZBVGreedy",
        "zerobubble_heuristic.ScheduleZeroBubbleHeuristic",
        "zerobubble_heuristic.ScheduleZeroBubbleHeuristic"}) {
    requests.push_back(request_of("primus.core.pipeline_parallel.scheduler.algorithms." + name, ranks,
                                  micro_batches, forward, backward, wgrad));
  }
  requests[4].memory_config = "half";
  requests[5].memory_config = "min";
  requests[6].search = {{kSecond}, {kSecond}, {kSecond}, 10 * kMillisecond, {8}};
  requests[7].search = {{kSecond}, {kSecond}, {kSecond}, 10 * kMillisecond, {10}};
  std::vector<PipelineIteration> iterations(requests.size());
  std::ranges::transform(requests, iterations.begin(), iteration_of);
  return iterations;
}

std::vector<Nanos> times_ms(const std::vector<PipelineIteration>& iterations) {
  std::vector<Nanos> times(iterations.size());
  std::ranges::transform(iterations, times.begin(), [](const auto& one) { return one.time / kMillisecond; });
  return times;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int roll(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

 private:
  std::mt19937 engine_;
};

bool is_folded(const std::string& schedule) {
  return schedule == "zb-v" || schedule == "v-half" || schedule == "v-min" || schedule == "dualpipe-v";
}

// Any sizes that the schedule accepts, with a different cost for every chunk.
SimulationRequest random_request(const std::string& schedule, Dice& dice) {
  const int ranks = dice.roll(1, 9);
  SimulationRequest request = request_of(schedule, ranks, dice.roll(1, 20));
  request.vpp_size = is_folded(schedule) ? 2 : 1;
  if (schedule == "zb-v") request.micro_batches = 2 * ranks - 1 + dice.roll(0, 6);
  if (schedule == "dualpipe-v") request.micro_batches = 2 * ranks + dice.roll(0, 6);
  if (schedule == "interleaved-1f1b") {
    request.micro_batches = ranks * dice.roll(1, 3);
    request.vpp_size = dice.roll(2, 4);
  }
  request.communication = dice.roll(0, 1) * dice.roll(1, 30);
  request.chunk_costs.resize(ranks);
  for (auto& row : request.chunk_costs) {
    while (std::ssize(row) < *request.vpp_size)
      row.push_back({dice.roll(1, 99), dice.roll(1, 99), dice.roll(0, 99)});
    if (schedule == "zb-search") request.search.max_memory.push_back(dice.roll(1, 2 * ranks));
  }
  return request;
}

double memory_bound(const SimulationRequest& request, int rank) {
  const auto ranks = static_cast<double>(request.pp_size);
  const std::string& schedule = request.schedule;
  if (schedule == "gpipe") return static_cast<double>(request.micro_batches);
  if (schedule == "1f1b") return ranks - rank;
  if (schedule == "interleaved-1f1b")
    return ranks + (ranks - 1 - 2 * rank) / static_cast<double>(*request.vpp_size);
  if (schedule == "zb-h2") return 2 * ranks - 1;
  if (schedule == "v-half") return std::ceil((ranks + 1) / 2);
  if (schedule == "v-min") return std::ceil((ranks + 2) / 3);
  if (schedule == "dualpipe-v") return ranks + 0.5;
  return schedule == "zb-search" ? request.search.max_memory[rank] : ranks;
}

struct Placed {
  PipelineOp op;
  int rank = 0;
};
using OpIndex = std::map<std::tuple<int, int, Kind>, Placed>;  // by stage, micro-batch and kind

OpIndex index_ops(const SimulationRequest& request, const PipelineIteration& iteration) {
  const int ranks = static_cast<int>(request.pp_size);
  OpIndex index;
  for (int rank = 0; rank < ranks; ++rank) {
    Nanos free_from = 0;
    for (const PipelineOp& op : iteration.ranks.at(rank).ops) {
      const int stage =
          is_folded(request.schedule) && op.chunk == 1 ? 2 * ranks - 1 - rank : op.chunk * ranks + rank;
      EXPECT_TRUE(index.emplace(std::tuple(stage, op.micro_batch, op.kind), Placed{op, rank}).second);
      EXPECT_LE(std::exchange(free_from, op.end), op.start);
    }
    EXPECT_EQ(iteration.ranks[rank].total, free_from);
  }
  return index;
}

// Follows each micro-batch through the model and back, and takes out the ops that it meets.
void expect_every_op_once_and_in_order(const SimulationRequest& request, OpIndex index) {
  const int stages = static_cast<int>(request.pp_size * *request.vpp_size);
  for (int micro_batch = 0; micro_batch < request.micro_batches; ++micro_batch) {
    Placed before;
    for (int hop = 0; hop < 2 * stages; ++hop) {
      const bool forward = hop < stages;
      const int stage = forward ? hop : 2 * stages - 1 - hop;
      const auto node = index.extract({stage, micro_batch, forward ? Kind::Forward : Kind::Backward});
      ASSERT_FALSE(node.empty());
      const auto [op, rank] = node.mapped();
      ASSERT_GE(op.start, before.op.end + (rank == before.rank ? 0 : request.communication));
      before = node.mapped();

      const ChunkCost& cost = request.chunk_costs[rank][op.chunk];
      Nanos spent = op.end - op.start;
      if (const auto wgrad = index.extract({forward ? -1 : stage, micro_batch, Kind::WeightGradient})) {
        ASSERT_GE(wgrad.mapped().op.start, op.end);
        spent += wgrad.mapped().op.end - wgrad.mapped().op.start;
      }
      ASSERT_EQ(spent, forward ? cost.forward : cost.backward + cost.wgrad);
    }
  }
  EXPECT_TRUE(index.empty());
}

// A simulated run, dressed as a measurement: each rank has a clock of its own.
ScheduleRun as_measured(const SimulationRequest& request) {
  ScheduleRun run = simulate(request).run;
  run.schedule.clear();
  run.origin = RunOrigin::Measured;
  run.memory_unit = MemoryUnit::Gibibytes;
  for (PipelineRank& rank : run.iterations[0].ranks) {
    rank.memory = 40 + 2.5 * *rank.memory;
    for (PipelineOp& op : rank.ops) {
      op.start += rank.rank * rank.rank * kMillisecond;
      op.end += rank.rank * rank.rank * kMillisecond;
    }
  }
  return run;
}

WhatIfCandidate candidate_named(const WhatIf& result, const std::string& name) {
  const auto found = std::ranges::find(result.candidates, name, &WhatIfCandidate::name);
  return result.candidates.at(found - result.candidates.begin());
}

// The figures in the next two tests are those of Primus's own simulator.
TEST(Simulator, GivesPrimusStepTimes) {
  EXPECT_THAT(times_ms(stock(8, 32, 1000, 1000, 1000)),
              ElementsAre(117000, 103000, 106500, 99500, 104500, 109000, 103000, 103000));
  EXPECT_THAT(times_ms(stock(4, 8, 1000, 1000, 1000)),
              ElementsAre(33000, 27000, 28500, 25500, 26500, 29500, 27000, 27000));
  EXPECT_THAT(times_ms(stock(4, 8, 1000, 1200, 600)),
              ElementsAre(30800, 27200, 26600, 24200, 27000, 33500, 25400, 25400));
}

TEST(Simulator, GivesPrimusTotalsAndMemoryByRank) {
  const std::vector<PipelineIteration> runs = stock(8, 32, 1000, 1000, 1000);
  EXPECT_THAT(totals_ms(runs[0]),
              ElementsAre(117000, 115000, 113000, 111000, 109000, 107000, 105000, 103000));
  EXPECT_THAT(totals_ms(runs[1]), Each(103000));
  EXPECT_THAT(totals_ms(runs[2]), ElementsAre(106500, 105500, 104500, 103500, 102500, 101500, 100500, 99500));
  EXPECT_THAT(totals_ms(runs[3]), ElementsAre(96000, 96500, 97000, 97500, 98000, 98500, 99000, 99500));
  EXPECT_THAT(totals_ms(runs[4]),
              ElementsAre(104500, 104000, 103500, 103000, 102500, 102000, 102000, 102500));
  EXPECT_THAT(totals_ms(runs[5]),
              ElementsAre(109000, 108500, 108000, 107500, 107000, 106500, 106000, 106000));
  EXPECT_THAT(totals_ms(runs[6]), Each(103000));
  EXPECT_THAT(totals_ms(runs[7]),
              ElementsAre(101000, 102000, 103000, 103000, 103000, 103000, 103000, 103000));
  EXPECT_THAT(memories(runs[0]), ElementsAre(8, 7, 6, 5, 4, 3, 2, 1));
  EXPECT_THAT(memories(runs[2]), ElementsAre(11.5, 10.5, 9.5, 8.5, 7.5, 6.5, 5.5, 4.5));
  for (const auto& [run, memory] : std::map<int, double>{{1, 8}, {3, 8}, {4, 5}, {5, 4}, {6, 8}, {7, 10}})
    EXPECT_THAT(memories(runs[run]), Each(memory)) << run;
}

TEST(Simulator, RunsEveryOpOnceAfterItsInputsAndWithinTheMemoryBound) {
  for (const std::string& schedule : schedule_names()) {
    for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
      SCOPED_TRACE(schedule + ", seed " + std::to_string(seed));
      Dice dice(seed);
      const SimulationRequest request = random_request(schedule, dice);
      const PipelineIteration iteration = iteration_of(request);
      expect_every_op_once_and_in_order(request, index_ops(request, iteration));
      for (int rank = 0; rank < request.pp_size; ++rank)
        EXPECT_LE(*iteration.ranks[rank].memory, memory_bound(request, rank) + 1e-9)
            << "of " << request.pp_size;
    }
  }
}

TEST(Simulator, ObeysTheClosedForms) {
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const int ranks = dice.roll(1, 10);
    const int count = ranks * dice.roll(2, 4);
    const Nanos wgrad = 12 * dice.roll(1, 50);
    const Nanos forward = wgrad + 12 * dice.roll(0, 50);
    const Nanos backward = wgrad + 12 * dice.roll(0, 50);
    const Nanos all = forward + backward + wgrad;
    const auto idle = [&](const SimulationRequest& request) {
      return (iteration_of(request).time - count * (request.forward + request.backward + request.wgrad)) /
             kMillisecond;
    };
    const auto uneven = [&](const std::string& name) {
      return request_of(name, ranks, count, forward, backward, wgrad);
    };
    EXPECT_EQ(idle(uneven("gpipe")), (ranks - 1) * all);
    EXPECT_EQ(idle(uneven("1f1b")), (ranks - 1) * all);
    EXPECT_EQ(idle(uneven("zb-h1")), (ranks - 1) * (forward + backward - wgrad));
    SimulationRequest interleaved = uneven("interleaved-1f1b");
    interleaved.vpp_size = dice.roll(2, 4);
    EXPECT_EQ(idle(interleaved), (ranks - 1) * all / *interleaved.vpp_size);

    const PipelineRank first = iteration_of(uneven("zb-h2")).ranks.front();
    EXPECT_EQ(first.total / kMillisecond - count * all, (ranks - 1) * (forward + backward - 2 * wgrad));
    EXPECT_EQ(first.memory, 2 * ranks - 1);
    EXPECT_EQ(idle(request_of("zb-v", ranks, count, wgrad, wgrad, wgrad)), (ranks - 1) * wgrad / 2);
    // DualPipe's (F&B + B - 3W) for half-size chunks, whose B includes W and whose F&B is F + B.
    EXPECT_EQ(idle(request_of("dualpipe-v", ranks, count, forward, forward, wgrad)),
              (ranks - 1) * (3 * forward - wgrad) / 2);
  }
}

TEST(Simulator, RunsSizesAndTimesThatPrimusGetsWrong) {
  EXPECT_THAT(totals_ms(iteration_of(request_of("1f1b", 4, 2))), ElementsAre(15000, 13000, 11000, 9000));
  EXPECT_EQ(iteration_of(request_of("interleaved", 4, 4)).time, 16500 * kMillisecond);
  EXPECT_EQ(iteration_of(request_of("zb-v", 4, 8, 1, 1, 1)).time, 25500 * kMicrosecond);
}

TEST(Simulator, ChargesCommunicationOnlyBetweenRanks) {
  SimulationRequest request = request_of("v-min", 3, 1, 2, 2, 0);
  request.communication = 100 * kMillisecond;
  EXPECT_EQ(iteration_of(request).time, (12 + 8 * 100) * kMillisecond);
}

TEST(Simulator, WeighsMemoryByTheChunksActivations) {
  SimulationRequest request = request_of("interleaved", 1, 1);
  request.chunk_costs = {{{1, 1, 1, 3.0}, {1, 1, 1, 0.25}, {9, 9, 9, 9.0}}};
  const Simulation simulation = simulate(request);
  EXPECT_EQ(simulation.run.memory_unit, MemoryUnit::Given);
  EXPECT_THAT(memories(simulation.run.iterations[0]), ElementsAre(3.25));
  EXPECT_THAT(simulation.notes, ElementsAre(HasSubstr("first 1 rank and 2 chunks")));
}

TEST(Simulator, KnowsOtherSpellingsAndNamesOptionsWithoutEffect) {
  for (const auto& [given, name] :
       std::map<std::string, std::string>{{"ZB_H1", "zb-h1"},
                                          {"zerobubble", "zb-h1"},
                                          {"ZB2P", "zb-h2"},
                                          {"zbv", "zb-v"},
                                          {"DualPipeV", "dualpipe-v"},
                                          {"ScheduleZeroBubbleHeuristic", "zb-search"}})
    EXPECT_EQ(simulate(request_of(given, 2, 4)).run.schedule, name);
  SimulationRequest request = request_of("zb-v", 2, 4);
  EXPECT_TRUE(simulate(request).notes.empty());
  request.offload = true;
  request.search.max_memory = {2};
  EXPECT_THAT(simulate(request).notes, ElementsAre(HasSubstr("offload"), HasSubstr("max_mem")));
}

TEST(Simulator, RefusesWithTheReason) {
  EXPECT_THAT(refusal_of(request_of("zb-v", 4, 6)), HasSubstr("at least 7 micro-batches"));
  EXPECT_THAT(refusal_of(request_of("dualpipe-v", 4, 7)), HasSubstr("at least 8 micro-batches"));
  EXPECT_THAT(refusal_of(request_of("interleaved", 4, 2)), HasSubstr("a multiple, such as 4"));
  EXPECT_THAT(refusal_of(request_of("1f1b", 0, 2)), HasSubstr("pp_size must be"));
  EXPECT_THAT(refusal_of(request_of("1f1b", 2, -1)), HasSubstr("micro_batches must be"));
  EXPECT_THAT(refusal_of(request_of("1f1b", 64, 2'000'000'000)), HasSubstr("over the limit"));
  EXPECT_THAT(refusal_of(request_of("1f1b", 2, 2, 0)), HasSubstr("more than 0 ms"));
  EXPECT_THAT(refusal_of(request_of("1f1b", 8, 8, 1'000'000'000'000)), HasSubstr("century"));
  EXPECT_THAT(refusal_of(request_of("gpip", 2, 2)), HasSubstr("the nearest is gpipe"));
  EXPECT_THAT(refusal_of(request_of("", 2, 2)), HasSubstr("not a known schedule"));
  EXPECT_THAT(refusal_of(request_of("ScheduleZBVGreedy", 2, 2)), HasSubstr("memory_config"));

  SimulationRequest request = request_of("zb-search", 3, 4);
  request.search.max_memory = {0.5};
  EXPECT_THAT(refusal_of(request), HasSubstr("at least 1 micro-batch"));
  request.search.max_memory = {2, 2};
  EXPECT_THAT(refusal_of(request), HasSubstr("max_mem has 2 values"));
  request.chunk_costs = {{{1, 1, 1}}};
  EXPECT_THAT(refusal_of(request), HasSubstr("chunk_time_ms has 1 row"));
  request.vpp_size = 2;
  EXPECT_THAT(refusal_of(request), HasSubstr("vpp_size of 1"));
}

TEST(WhatIf, RecognisesEveryScheduleAndReplaysItExactly) {
  for (const std::string& schedule : schedule_names()) {
    SCOPED_TRACE(schedule);
    SimulationRequest request = request_of(schedule, 4, 12, 60, 90, 30);
    request.search.max_memory = {6};
    const WhatIf result = what_if(as_measured(request));
    EXPECT_EQ(result.measured_schedule, schedule == "zb-search" ? "" : schedule);
    EXPECT_EQ(result.simulated_time, iteration_of(request).time);
    EXPECT_EQ(std::ranges::count(result.candidates, true, &WhatIfCandidate::measured), 1);
  }
}

TEST(WhatIf, RecoversPlantedCostsAndPredictsOtherSchedules) {
  // Layers of 40 ms forward and 80 ms backward, and a loss that adds a quarter on the last stage.
  SimulationRequest request = request_of("1f1b", 4, 8);
  request.chunk_costs.assign(4, {{40 * kMillisecond, 60 * kMillisecond, 20 * kMillisecond}});
  request.chunk_costs[3] = {{50 * kMillisecond, 75 * kMillisecond, 25 * kMillisecond}};
  request.communication = 2 * kMillisecond;
  ScheduleRun run = as_measured(request);
  run.labels_inferred = true;
  run.iterations.push_back(as_measured(request_of("1f1b", 4, 8)).iterations[0]);
  run.iterations.back().number = 1;
  run.iterations.back().slow = true;

  const WhatIf result = what_if(run, {.wgrad_share = 0.25, .jobs = 2});
  EXPECT_THAT(result.iterations, ElementsAre(0));
  EXPECT_EQ(result.communication, 2 * kMillisecond);
  EXPECT_EQ(result.error_pct, 0);
  EXPECT_DOUBLE_EQ(result.gib_per_micro_batch.value(), 2.5);
  EXPECT_THAT(result.assumptions, Contains(HasSubstr("25% of each backward")));
  EXPECT_TRUE(std::ranges::is_sorted(result.candidates, {}, &WhatIfCandidate::time));

  request.schedule = "zb-v";
  const ChunkCost half{20 * kMillisecond, 30 * kMillisecond, 10 * kMillisecond};
  request.chunk_costs.assign(4, {half, half});
  request.chunk_costs[0][1] = {30 * kMillisecond, 45 * kMillisecond, 15 * kMillisecond};
  EXPECT_EQ(candidate_named(result, "zb-v").time, iteration_of(request).time);
  EXPECT_DOUBLE_EQ(candidate_named(result, "gpipe").memory_gib.value(), 40 + 2.5 * 8);
  EXPECT_FALSE(candidate_named(result, "gpipe").best_for_memory);
  EXPECT_TRUE(candidate_named(result, "v-min").best_for_memory);
  EXPECT_TRUE(result.candidates.front().best_for_memory);
}

TEST(WhatIf, GivesTheErrorAndListsWhatDoesNotApplyLast) {
  ScheduleRun run = as_measured(request_of("1f1b", 4, 5));
  run.iterations[0].time = 25 * kSecond;
  const WhatIf result = what_if(run);
  EXPECT_DOUBLE_EQ(result.error_pct, -4);
  EXPECT_THAT(result.candidates.back().refusal, HasSubstr("DualPipeV needs at least 8"));
  EXPECT_DOUBLE_EQ(candidate_named(result, "1f1b").bubble_pct, 37.5);
}

TEST(WhatIf, SharesOutAForwardAndBackwardThatWereTimedAsOne) {
  ScheduleRun run = as_measured(request_of("zb-v", 2, 6, 20, 60, 20));
  std::vector<PipelineOp>& ops = run.iterations[0].ranks[0].ops;
  const auto pair = std::ranges::adjacent_find(ops, [](const PipelineOp& first, const PipelineOp& second) {
    return first.kind == Kind::Forward && second.kind == Kind::Backward && first.end == second.start;
  });
  ASSERT_NE(pair, ops.end());
  pair[0].end = pair[1].end;
  pair[1].start = pair[0].start;
  const WhatIf result = what_if(run);
  for (const ChunkCost& cost : result.costs.at(0)) {
    EXPECT_EQ(cost.forward, 10 * kMillisecond);
    EXPECT_EQ(cost.backward, 30 * kMillisecond);
  }
}

TEST(WhatIf, RefusesRunsThatItCannotReplay) {
  ScheduleRun run = as_measured(request_of("1f1b", 3, 4));
  run.iterations[0].ranks[1].ops[0].micro_batch = 3;
  EXPECT_THAT(what_if(run).refusal, HasSubstr("no known schedule"));
  run.iterations[0].ranks.pop_back();
  EXPECT_THAT(what_if(run).refusal, HasSubstr("on all 3 ranks"));
}

}  // namespace
}  // namespace rlinsight::simulator_test
