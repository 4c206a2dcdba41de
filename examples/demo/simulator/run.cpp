#include "run.h"

#include "workload.h"

namespace rlinsight::sim {

StageRun simulate_stage(const Job& job, Engine& engine, int step, int stage, Nanos start) {
  StageRun run{.step = step};
  for (int rank = 0; rank < job.layout.ranks(); ++rank) {
    const Turn turn{job, job.stages.at(static_cast<std::size_t>(stage)), stage, step, rank};
    run.ranks.push_back(write_program(turn, start));
  }
  run.calls = engine.run(run.ranks);
  Extent extent;
  for (const Program& program : run.ranks) {
    extent.add({program.start, program.actions.back().host.end});
    if (!program.scopes.empty()) extent.add(program.scopes.front().time);
  }
  run.time = extent.interval();
  return run;
}

Run simulate(const Job& job) {
  Engine engine(job.layout, job.hardware);
  Run run;
  Nanos now = kJobStart;
  for (int step = 1; step <= job.steps; ++step) {
    Extent extent;
    int number = 0;
    for (const Stage& stage : job.stages) {
      const Interval time = run.stages.emplace_back(simulate_stage(job, engine, step, number++, now)).time;
      if (stage.kind != StageKind::Meeting) extent.add(time);
      now = time.end + job.stage_gap;
    }
    run.steps.push_back(extent.interval());
  }
  return run;
}

Nanos Run::step_time() const {
  Nanos total = 0;
  for (const Interval step : steps) total += step.length();
  return total;
}

std::vector<Nanos> Run::waiting() const {
  std::vector<Nanos> by_rank(stages.front().ranks.size());
  for (const StageRun& stage : stages) {
    for (const Call& call : stage.calls) {
      for (const Call::Part part : call.parts)
        by_rank[static_cast<std::size_t>(part.rank)] += call.last_arrival - stage.action(part).device.start;
    }
  }
  return by_rank;
}

}  // namespace rlinsight::sim
