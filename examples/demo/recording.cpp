#include "recording.h"

#include <fmt/format.h>

namespace rlinsight::demo {
namespace {

constexpr int kDevicesPerHost = 8;

Process placed(Process process, int slot, int first_pid) {
  process.device = slot % kDevicesPerHost;
  process.pid = first_pid + slot;
  process.host = fmt::format("node{}", slot / kDevicesPerHost);
  return process;
}

// Jitter only ever shortens work, so no rank reaches a collective after Phase::latest_ends.
std::vector<Work> perform(const Phase& phase, int pace, Random& random) {
  std::vector<Work> work;
  Nanos now = phase.time.start;
  for (std::size_t i = 0; i < phase.script.beats.size(); ++i) {
    const Beat& beat = phase.script.beats[i];
    const Effect effect = beat.operation->effect;
    const Nanos length = effect == Effect::Compute ? beat.length * pace / 100 : beat.length;
    now += beat.idle_before;
    Interval time{now, now + random.between(length * 97 / 100, length)};
    if (effect == Effect::Collective) time.end = phase.latest_ends[i];
    now = time.end;
    if (effect == Effect::Prefetch) {
      const Interval kernel = work.back().time;
      time = {kernel.start + kernel.length() / 10, kernel.start + random.around(kernel.length() / 2, 30)};
    }
    work.push_back({beat.operation, time});
  }
  return work;
}

StageRun run_phase(const Phase& phase, int pace, Random& random) {
  StageRun run{.stage = phase.stage, .time = phase.time, .work = perform(phase, pace, random)};
  // The driver's call reaches each rank, and returns from it, at a slightly different moment.
  run.time.start -= random.between(kMillisecond / 10, 4 * kMillisecond);
  run.time.end += random.between(0, 2 * kMillisecond);
  for (const Section& section : phase.script.sections) {
    const Nanos start = run.work[section.first].time.start - phase.script.beats[section.first].idle_before;
    run.sections.push_back({section.name, {start, run.work[section.last].time.end}});
  }
  return run;
}

}  // namespace

std::vector<Process> processes_of(const Job& job) {
  const Options& options = job.options;
  std::vector<Process> processes;
  for (const StepPlan& step : job.steps) {
    for (int slot = 0; slot < options.replicas * options.replica_ranks; ++slot) {
      processes.push_back(placed({.step = step.number,
                                  .replica = slot / options.replica_ranks,
                                  .rank = slot % options.replica_ranks,
                                  .world_size = options.replica_ranks},
                                 slot, 200'000));
    }
    for (int rank = 0; rank < options.ranks; ++rank) {
      processes.push_back(
          placed({.step = step.number, .rank = rank, .world_size = options.ranks}, rank, 41'000));
    }
  }
  return processes;
}

Recording record(const Job& job, const Process& process) {
  const StepPlan& step = job.steps[static_cast<std::size_t>(process.step - 1)];
  Random random(job.options.seed, {process.step, process.pid});
  const auto healthy_pace = [&] { return static_cast<int>(random.between(99, kSlowestHealthyPace)); };
  Recording recording{.process = process};
  if (process.replica) {
    const Phase& phase = step.rollouts[static_cast<std::size_t>(*process.replica)];
    StageRun& run = recording.runs.emplace_back(run_phase(phase, healthy_pace(), random));
    // Only its work shows when an engine generated, since verl stops its profiler with the trainer's.
    run.time = {phase.time.start, run.work.back().time.end};
    recording.time = {run.time.start, step.training.back().time.end};
    return recording;
  }
  for (const Phase& phase : step.training)
    recording.runs.push_back(
        run_phase(phase, process.rank == job.slow_rank ? kSlowPace : healthy_pace(), random));
  recording.time = {recording.runs.front().time.start, recording.runs.back().time.end};
  return recording;
}

std::string replica_folder(int replica) { return fmt::format("agent_loop_rollout_replica_{}/", replica); }

std::string file_timestamp(Nanos epoch) {
  std::string digits = utc_text(epoch);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return fmt::format("{}{:03}", digits, epoch % kSecond / kMillisecond);
}

}  // namespace rlinsight::demo
