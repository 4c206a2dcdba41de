#include "random_trials.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "simulator/random.h"

namespace rlinsight::testing {
namespace {

using sim::FaultKind;

constexpr int kFaultKinds = 8;

template <typename Value>
Value one_of(sim::Random& random, std::initializer_list<Value> values) {
  return values.begin()[random.between(0, std::ssize(values) - 1)];
}

int from_to(sim::Random& random, int low, int high) { return static_cast<int>(random.between(low, high)); }
bool one_in(sim::Random& random, int cases) { return random.between(1, cases) == 1; }

sim::Layout draw_layout(sim::Random& random) {
  sim::Layout layout;
  // Large jobs take long, and so are rare.
  const int most = one_of(random, {6, 8, 8, 16});
  while (layout.ranks() < 4 || layout.ranks() > most) {
    layout = {one_of(random, {1, 1, 2, 2, 4}), one_of(random, {1, 1, 1, 2, 3, 4}),
              one_of(random, {1, 2, 2, 3, 4, 4, 6, 8})};
  }
  if (layout.data % 2 == 0 && one_in(random, 5)) layout.expert = one_of(random, {2, layout.data});
  return layout;
}

sim::Job draw_job(sim::Random& random) {
  sim::Job job{.seed = random.next(),
               .layout = draw_layout(random),
               .sharding = one_of(random, {sim::Sharding::Ddp, sim::Sharding::Fsdp}),
               .fused_sends = one_in(random, 2),
               .syncs_micro_batches = !one_in(random, 3),
               .steps = one_of(random, {2, 2, 3, 3, 4})};
  job.hardware.queue_depth = one_of(random, {1024, 1024, 24});
  std::int64_t tokens = one_of(random, {4096, 8192, 16'384});
  if (one_in(random, 8)) {
    job.hidden = 1024;
    job.hardware.operator_time = 80 * kMicrosecond;
    tokens = 2048;
  }
  const int micro_batches = from_to(random, job.layout.pipeline, job.layout.pipeline + 1);
  const int layers = job.layout.pipeline == 1 ? 2 : from_to(random, 1, 2);
  if (one_in(random, 3))
    job.stages.push_back({"compute_log_prob", sim::StageKind::Inference, micro_batches, layers, 6, tokens});
  job.stages.push_back({"update_actor", sim::StageKind::Update, micro_batches, layers, 6, tokens});
  return job;
}

Trial draw_trial(sim::Random& random) {
  using enum sim::Arguments;
  Trial trial{draw_job(random),
              {.arguments = one_of(random, {None, None, Sizes, Groups, Groups, Sequence, SharedId}),
               .group_descriptions = one_in(random, 2),
               .host = !one_in(random, 10),
               .shapes = !one_in(random, 3),
               .python = one_in(random, 2),
               .capture_per_step = one_in(random, 2),
               .ranks_per_host = one_of(random, {2, 4, 8}),
               .clock_spread = one_of<Nanos>(
                   random, {0, 50 * kMicrosecond, 800 * kMicrosecond, 30 * kMillisecond, 3 * kSecond}),
               .drift_ppm = one_of(random, {0, 5, 20})}};
  if (one_in(random, 3)) {
    const sim::Stage meeting{.kind = sim::StageKind::Meeting, .micro_batches = 2};
    trial.job.stages.insert(trial.job.stages.begin(), meeting);
    trial.job.stages.push_back(meeting);
    trial.conditions.ragged_calls = 2;
  }
  if (one_in(random, 4)) {
    const int ranks = trial.job.layout.ranks();
    std::set<int> missing;
    for (int left = from_to(random, 1, ranks / 2); left > 0; --left)
      missing.insert(from_to(random, 0, ranks - 1));
    trial.conditions.missing_ranks.assign(missing.begin(), missing.end());
  }
  return trial;
}

sim::Fault draw_fault(sim::Random& random, FaultKind kind, const sim::Layout& layout) {
  using enum sim::Role;
  const int percent = kind == FaultKind::SlowLink ? from_to(random, 300, 800) : from_to(random, 125, 200);
  return {kind, from_to(random, 0, layout.ranks() - 1), percent / 100.0,
          one_of(random, {Tensor, Data, Pipeline, Expert})};
}

template <typename Test>
bool any_profiled(const Trial& trial, const Test& test) {
  for (int rank = 0; rank < trial.job.layout.ranks(); ++rank) {
    if (trial.conditions.profiles(rank) && test(rank)) return true;
  }
  return false;
}

int faults_slowing(const Trial& trial, int rank) {
  return static_cast<int>(std::ranges::count_if(trial.job.faults, [&](const sim::Fault& fault) {
    return fault.makes_straggler() && sim::is_on(fault, trial.job.layout, rank, 1);
  }));
}

// Transfers compare only if their sizes are known, and both groups are whole.
bool has_sound_group(const Trial& trial, const sim::Fault& fault) {
  const sim::Layout& layout = trial.job.layout;
  const auto is_whole = [&](int rank) {
    return std::ranges::all_of(layout.group_of(fault.role, rank).ranks(),
                               [&](int member) { return trial.conditions.profiles(member); });
  };
  const auto is_sound = [&](int rank) {
    return std::ranges::none_of(trial.job.faults, [&](const sim::Fault& one) {
      return one.kind == FaultKind::SlowLink && one.role == fault.role && sim::is_on(one, layout, rank, 1);
    });
  };
  if (trial.conditions.arguments == sim::Arguments::None) return false;
  if (fault.role == sim::Role::Pipeline && trial.job.fused_sends) return false;
  return layout.group_of(fault.role, fault.rank).size > 1 && is_whole(fault.rank) &&
         any_profiled(trial, [&](int rank) { return is_sound(rank) && is_whole(rank); });
}

bool has_sound_stage(const Trial& trial, const sim::Fault& fault) {
  const sim::Layout& layout = trial.job.layout;
  const auto is_heavy = [&](int rank) {
    return std::ranges::any_of(trial.job.faults, [&](const sim::Fault& one) {
      return one.kind == FaultKind::HeavyStage && sim::is_on(one, layout, rank, 1);
    });
  };
  return any_profiled(trial, [&](int rank) { return sim::is_on(fault, layout, rank, 1); }) &&
         any_profiled(trial, [&](int rank) { return !is_heavy(rank); });
}

// Each culprit has one fault, and a peer with none. It takes three steps to see that the slowest changes.
bool can_be_compared(const Trial& trial, const sim::Fault& fault) {
  const sim::Layout& layout = trial.job.layout;
  if (fault.kind == FaultKind::SlowLink) return has_sound_group(trial, fault);
  if (fault.kind == FaultKind::HeavyStage) return has_sound_stage(trial, fault);
  if (fault.kind == FaultKind::Uneven) {
    return layout.data >= 3 && trial.job.steps >= 3 && trial.conditions.missing_ranks.empty() &&
           std::ranges::count(trial.job.faults, FaultKind::Uneven, &sim::Fault::kind) == 1;
  }
  const auto is_alone = [&](int rank) { return faults_slowing(trial, rank) == 1; };
  return trial.conditions.profiles(fault.rank) &&
         std::ranges::all_of(sim::ranks_with(fault, layout), is_alone) && any_profiled(trial, [&](int rank) {
           return layout.place_of(rank).pipeline == layout.place_of(fault.rank).pipeline &&
                  faults_slowing(trial, rank) == 0;
         });
}

// Returns whether any is clear.
bool weigh_faults(Trial& trial) {
  const Nanos with_all = sim::simulate(trial.job).step_time();
  for (std::ptrdiff_t i = 0; i < std::ssize(trial.job.faults); ++i) {
    sim::Job without = trial.job;
    without.faults.erase(without.faults.begin() + i);
    trial.is_clear.push_back(sim::simulate(without).step_time() * 10 <= with_all * 9);
  }
  return std::ranges::count(trial.is_clear, true) > 0;
}

}  // namespace

Trial healthy_trial(unsigned seed) {
  sim::Random random(seed, {0});
  return draw_trial(random);
}

Trial faulty_trial(unsigned seed, int faults) {
  sim::Random random(seed, {faults});
  while (true) {
    Trial trial = draw_trial(random);
    for (int i = 0; i < faults; ++i) {
      // The seed fixes the first kind, so that those that few jobs can have are as frequent as the others.
      const int kind = i == 0 ? static_cast<int>(seed % kFaultKinds) : from_to(random, 0, kFaultKinds - 1);
      trial.job.faults.push_back(draw_fault(random, static_cast<FaultKind>(kind), trial.job.layout));
    }
    const auto compares = [&](const sim::Fault& fault) { return can_be_compared(trial, fault); };
    if (std::ranges::all_of(trial.job.faults, compares) && weigh_faults(trial)) return trial;
  }
}

Trial unseen_fault_trial(unsigned seed) {
  using enum FaultKind;
  sim::Random random(seed, {-1});
  while (true) {
    Trial trial = draw_trial(random);
    const FaultKind kind = one_of(random, {SlowDevice, MoreCalls, HostStall, GarbageCollection});
    const int rank = trial.job.faults.emplace_back(draw_fault(random, kind, trial.job.layout)).rank;
    if (trial.conditions.profiles(rank)) trial.conditions.missing_ranks.push_back(rank);
    if (weigh_faults(trial)) return trial;
  }
}

std::string_view fault_name(FaultKind kind) {
  constexpr std::array<std::string_view, kFaultKinds> kNames{
      "slow device",        "more tokens", "more calls",  "host stall",
      "garbage collection", "slow link",   "heavy stage", "uneven"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::vector<std::string> traits_of(const Trial& trial) {
  constexpr std::array kArguments{"no arguments", "only sizes", "groups", "Seq", "Comms Id"};
  const auto& [job, conditions, is_clear] = trial;
  std::vector<std::string> traits{kArguments.at(static_cast<std::size_t>(conditions.arguments)),
                                  job.sharding == sim::Sharding::Ddp ? "DDP" : "FSDP"};
  const auto note = [&](bool holds, const char* trait) {
    if (holds) traits.emplace_back(trait);
  };
  note(job.layout.tensor > 1, "tensor parallel");
  note(job.layout.pipeline > 1, job.fused_sends ? "fused sends" : "separate sends");
  note(job.layout.expert > 1, "experts");
  note(job.hardware.operator_time > sim::Hardware{}.operator_time, "launch-bound");
  note(job.hardware.queue_depth < sim::Hardware{}.queue_depth, "short queue");
  note(!job.syncs_micro_batches, "no syncs");
  note(conditions.arguments >= sim::Arguments::Groups && !conditions.group_descriptions,
       "no group descriptions");
  note(!conditions.host, "no host events");
  note(!conditions.shapes, "no shapes");
  note(!conditions.python, "no Python");
  note(!conditions.capture_per_step, "one capture");
  note(conditions.ragged_calls > 0, "ragged");
  note(!conditions.missing_ranks.empty(), "missing ranks");
  note(conditions.clock_spread > kMillisecond, "clocks apart");
  return traits;
}

std::string describe(const Trial& trial) {
  const auto& [job, conditions, is_clear] = trial;
  std::string text =
      fmt::format("tp{} pp{} dp{} ep{}, {} steps, {}; missing [{}], {} ranks a host, clocks within {}",
                  job.layout.tensor, job.layout.pipeline, job.layout.data, job.layout.expert, job.steps,
                  fmt::join(traits_of(trial), ", "), fmt::join(conditions.missing_ranks, " "),
                  conditions.ranks_per_host, human_duration(conditions.clock_spread));
  for (std::size_t i = 0; i < job.faults.size(); ++i) {
    const sim::Fault& fault = job.faults[i];
    text +=
        fmt::format("; {} x{} on [{}]{}", fault_name(fault.kind), fault.factor,
                    fmt::join(sim::ranks_with(fault, job.layout), " "), is_clear[i] ? "" : " (not clear)");
  }
  return text;
}

}  // namespace rlinsight::testing
