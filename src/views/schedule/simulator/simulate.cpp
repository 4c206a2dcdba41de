// From a request to a simulated run: checks the request, and joins a schedule's order to the engine.
#include <fmt/format.h>

#include <cmath>

#include "catalog.h"
#include "engine.h"
#include "orders.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "simulator.h"

namespace rlinsight::simulator {
namespace {

using Notes = std::vector<std::string>;

Shape checked_shape(const ScheduleKind& kind, const SimulationRequest& request) {
  const std::int64_t chunks = request.vpp_size.value_or(kind.usual_chunks());
  const std::string refusal = size_refusal(kind, request.pp_size, chunks, request.micro_batches);
  if (!refusal.empty()) throw Error(refusal);
  return {static_cast<int>(request.pp_size), static_cast<int>(chunks),
          static_cast<int>(request.micro_batches), kind.placement()};
}

// One table serves all schedules of a file, so as in Primus, only its first pp_size rows and vpp_size columns
// are used.
CostTable given_costs(const CostTable& table, const Shape& shape, Notes& notes) {
  if (std::ssize(table) < shape.ranks) {
    throw Error(fmt::format("chunk_time_ms has {}, and pp_size is {}; give a row for each rank",
                            counted(table.size(), "row"), shape.ranks));
  }
  CostTable costs(table.begin(), table.begin() + shape.ranks);
  bool cut = costs.size() < table.size();
  for (int rank = 0; rank < shape.ranks; ++rank) {
    if (std::ssize(costs[rank]) < shape.chunks) {
      throw Error(
          fmt::format("chunk_time_ms has {} for rank {}, and vpp_size is {}; give times for each chunk",
                      counted(costs[rank].size(), "chunk"), rank, shape.chunks));
    }
    cut = cut || std::ssize(costs[rank]) > shape.chunks;
    costs[rank].resize(shape.chunks);
  }
  if (cut) {
    notes.push_back(
        fmt::format("Only the first {} and {} of chunk_time_ms are used, so this is part of the model.",
                    counted(shape.ranks, "rank"), counted(shape.chunks, "chunk")));
  }
  return costs;
}

// If any chunk gives an activation size, memory is in that unit, and the other chunks get 0 instead of the
// default 1 / vpp_size. Returns whether any does.
bool complete_activations(CostTable& costs, Notes& notes) {
  std::size_t given = 0;
  for (const auto& row : costs)
    for (const ChunkCost& cost : row) given += cost.activation ? 1 : 0;
  if (given == 0) return false;
  if (given < costs.size() * costs.front().size())
    notes.emplace_back("Chunks of chunk_time_ms that give no activation count as holding none.");
  for (auto& row : costs) {
    for (ChunkCost& cost : row) {
      cost.activation = cost.activation.value_or(0);
      if (!std::isfinite(*cost.activation) || *cost.activation < 0)
        throw Error(
            fmt::format("an activation in chunk_time_ms is {}; it must be 0 or more", *cost.activation));
    }
  }
  return true;
}

void check_times(const CostTable& costs, Nanos communication, int micro_batches) {
  if (communication < 0) throw Error("the communication time must be 0 or more");
  double in_sequence = 0;
  for (std::size_t rank = 0; rank < costs.size(); ++rank) {
    for (const ChunkCost& cost : costs[rank]) {
      if (cost.forward <= 0 || cost.backward <= 0 || cost.wgrad < 0) {
        throw Error(fmt::format(
            "a forward and a backward must take more than 0 ms, and a weight gradient 0 or more; "
            "rank {} has {}, {} and {} ms",
            rank, exact_millis(cost.forward), exact_millis(cost.backward), exact_millis(cost.wgrad)));
      }
      for (const Nanos time : {cost.forward, cost.backward, cost.wgrad, communication, communication})
        in_sequence += static_cast<double>(time) * micro_batches;
    }
  }
  if (in_sequence > static_cast<double>(kLatestTime))
    throw Error("the ops add up to more than a century; give their times in milliseconds");
}

template <typename Value>
Value for_rank(const std::vector<Value>& values, std::string_view key, int rank, int ranks, Value otherwise) {
  if (values.empty()) return otherwise;
  if (values.size() == 1) return values.front();
  if (std::ssize(values) == ranks) return values[rank];
  throw Error(fmt::format("{} has {} values, and pp_size is {}; give one, or one for each rank", key,
                          values.size(), ranks));
}

SearchProblem search_problem(const SimulationRequest& request, const Shape& shape, const CostTable& costs) {
  // Costs that are left out are the simulated ones, but Primus's class has its own defaults.
  const bool as_primus = names_primus_class(request.schedule);
  const SearchOptions& options = request.search;
  SearchProblem problem;
  problem.micro_batches = shape.micro_batches;
  problem.communication = options.communication.value_or(as_primus ? kMillisecond : request.communication);
  for (int rank = 0; rank < shape.ranks; ++rank) {
    const ChunkCost usual = as_primus ? ChunkCost{kSecond, kSecond, kSecond} : costs[rank].front();
    problem.costs.push_back({for_rank(options.forward, "cost_f", rank, shape.ranks, usual.forward),
                             for_rank(options.backward, "cost_b", rank, shape.ranks, usual.backward),
                             for_rank(options.wgrad, "cost_w", rank, shape.ranks, usual.wgrad)});
    const double all = shape.micro_batches;
    const double bound = for_rank(options.max_memory, "max_mem", rank, shape.ranks, all);
    if (!(bound >= 1))
      throw Error(fmt::format("max_mem is {}, and a rank must hold at least 1 micro-batch", bound));
    problem.max_held.push_back(static_cast<int>(std::min(bound, all)));
  }
  CostTable steering;
  for (const ChunkCost& cost : problem.costs) steering.push_back({cost});
  try {
    check_times(steering, problem.communication, shape.micro_batches);
  } catch (const Error& error) {
    throw Error(fmt::format("in cost_f, cost_b, cost_w and cost_comm, {}", error.what()));
  }
  return problem;
}

void note_idle_options(const ScheduleKind& kind, const SimulationRequest& request, Notes& notes) {
  if (request.offload)
    notes.emplace_back("offload is not simulated: memory counts offloaded activations too.");
  if (request.combined_forward_backward)
    notes.emplace_back(
        "combined_forward_backward is not simulated: it changes no time, as in Primus's simulator.");
  if (!request.memory_config.empty() && kind.name != "v-" + lowercase(request.memory_config))
    notes.push_back(fmt::format("memory_config has no effect on {}.", kind.title));
  const SearchOptions& search = request.search;
  const bool steered = !search.forward.empty() || !search.backward.empty() || !search.wgrad.empty() ||
                       search.communication || !search.max_memory.empty();
  if (steered && kind.generate != nullptr)
    notes.push_back(
        fmt::format("max_mem and the cost_ keys steer zb-search, and have no effect on {}.", kind.title));
}

CostTable costs_of(const SimulationRequest& request, const Shape& shape, Notes& notes) {
  if (!request.chunk_costs.empty()) return given_costs(request.chunk_costs, shape, notes);
  const ChunkCost share{request.forward / shape.chunks, request.backward / shape.chunks,
                        request.wgrad / shape.chunks};
  return CostTable(shape.ranks, std::vector(shape.chunks, share));
}

Simulation simulation_of(const SimulationRequest& request) {
  const ScheduleKind& kind = kind_for(request);
  const Shape shape = checked_shape(kind, request);
  Simulation simulation;
  CostTable costs = costs_of(request, shape, simulation.notes);
  check_times(costs, request.communication, shape.micro_batches);
  const bool weighed = complete_activations(costs, simulation.notes);
  note_idle_options(kind, request, simulation.notes);

  const Plan plan{shape, kind.generate != nullptr ? kind.generate(shape)
                                                  : searched_order(search_problem(request, shape, costs))};
  std::optional<PipelineIteration> iteration = execute(plan, costs, request.communication);
  if (!iteration)
    throw Error(fmt::format("the ranks of {} wait for each other forever at these sizes", kind.title));

  ScheduleRun& run = simulation.run;
  run.schedule = kind.name;
  run.origin = RunOrigin::Simulated;
  run.memory_unit = weighed ? MemoryUnit::Given : MemoryUnit::MicroBatches;
  run.stages = static_cast<std::uint32_t>(shape.ranks);
  run.chunks = static_cast<std::uint32_t>(shape.chunks);
  run.micro_batches = static_cast<std::uint32_t>(shape.micro_batches);
  run.iterations.push_back(std::move(*iteration));
  for (const auto& row : costs) {
    std::vector<double>& activations = simulation.activations.emplace_back();
    for (const ChunkCost& cost : row) activations.push_back(cost.activation.value_or(1.0 / shape.chunks));
  }
  return simulation;
}

}  // namespace
}  // namespace rlinsight::simulator

namespace rlinsight {

Simulation simulate(const SimulationRequest& request) { return simulator::simulation_of(request); }

}  // namespace rlinsight
