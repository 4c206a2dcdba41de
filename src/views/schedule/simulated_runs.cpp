#include "simulated_runs.h"

#include <fmt/format.h>

#include "bubbles.h"
#include "simulator/simulator.h"

namespace rlinsight {

ScheduleRun simulated_run(const SimulationRequest& request, std::vector<std::string>& notes) {
  Simulation simulation = simulate(request);
  for (PipelineRank& rank : simulation.run.iterations.front().ranks)
    rank.activations = std::move(simulation.activations[rank.rank]);
  measure_run(simulation.run);
  notes = std::move(simulation.notes);
  return std::move(simulation.run);
}

std::vector<ScheduleRun> predicted_runs(const ScheduleRun& measured, std::int64_t wanted) {
  if (!measured.what_if) return {};
  std::vector<ScheduleRun> runs;
  for (const WhatIfCandidate& candidate : measured.what_if->candidates) {
    if (std::ssize(runs) == wanted) break;
    if (!candidate.refusal.empty() || candidate.schedule.empty()) continue;
    std::vector<std::string> notes;
    ScheduleRun& run = runs.emplace_back(simulated_run(candidate.request, notes));
    run.name = fmt::format("{} as {}", measured.name, candidate.name);
    run.source = measured.source;
  }
  return runs;
}

}  // namespace rlinsight
