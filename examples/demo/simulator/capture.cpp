#include "capture.h"

#include <algorithm>

#include "random.h"

namespace rlinsight::sim {
namespace {

enum ConditionNoise : std::int8_t { OfClock = -1, OfEdges = -2 };

struct HostClock {
  Nanos offset = 0;
  std::int64_t drift_ppm = 0;

  void read(Interval& time) const {
    for (Nanos* const moment : {&time.start, &time.end})
      *moment += offset + (*moment - kJobStart) * drift_ppm / 1'000'000;
  }
};

void set_clock(Capture& capture, const Job& job, const Conditions& conditions) {
  Random random(job.seed, {OfClock, capture.host});
  const HostClock clock{random.between(0, conditions.clock_spread), random.between(0, conditions.drift_ppm)};
  for (Action& action : capture.actions) {
    clock.read(action.host);
    clock.read(action.launch);
    if (action.operation->launches()) clock.read(action.device);
  }
  for (Scope& scope : capture.scopes) clock.read(scope.time);
}

// A meeting's call ends with the reading of its result. Nothing within a stage's range is cut.
void cut_edges(Capture& capture, const Job& job, const Conditions& conditions) {
  Random random(job.seed, {OfEdges, capture.rank, capture.step});
  Extent staged;
  for (const Scope& scope : capture.scopes) staged.add(scope.time);
  std::vector<Action>& actions = capture.actions;
  const auto is_outside = [&](const Action& action) { return !staged.interval().contains(action.host); };

  auto first = actions.begin();
  for (auto left = random.between(0, conditions.ragged_calls); left > 0 && is_outside(*first); ++first) {
    if (first->operation->effect == Effect::CopyOut) --left;
  }
  actions.erase(actions.begin(), first);
  for (auto left = random.between(0, conditions.ragged_calls); left > 0 && is_outside(actions.back());
       actions.pop_back()) {
    if (actions.back().operation->is_comm()) --left;
  }
}

void append_program(Capture& capture, const Program& program, std::int32_t first_call) {
  for (Action action : program.actions) {
    if (action.call != kNone) action.call += first_call;
    capture.actions.push_back(action);
  }
  capture.scopes.insert(capture.scopes.end(), program.scopes.begin(), program.scopes.end());
}

}  // namespace

bool Conditions::profiles(int rank) const { return std::ranges::count(missing_ranks, rank) == 0; }

std::vector<Capture> record(const Job& job, const Run& run, const Conditions& conditions) {
  std::vector<Capture> captures;
  for (int rank = 0; rank < job.layout.ranks(); ++rank) {
    if (!conditions.profiles(rank)) continue;
    std::int32_t first_call = 0;
    int step = 0;
    for (const StageRun& stage : run.stages) {
      if (step == 0 || (conditions.capture_per_step && stage.step != step))
        captures.push_back({rank, stage.step, rank / conditions.ranks_per_host});
      step = stage.step;
      append_program(captures.back(), stage.ranks[static_cast<std::size_t>(rank)], first_call);
      first_call += static_cast<std::int32_t>(stage.calls.size());
    }
  }
  for (Capture& capture : captures) {
    cut_edges(capture, job, conditions);
    set_clock(capture, job, conditions);
  }
  return captures;
}

VisibleCalls visible_calls(const Job& job, const std::vector<Capture>& captures) {
  using Sighting = std::pair<Nanos, int>;  // a kernel's length, and its rank
  std::vector<std::vector<Sighting>> by_call;
  for (const Capture& capture : captures) {
    for (const Action& action : capture.actions) {
      if (action.call == kNone) continue;
      const auto call = static_cast<std::size_t>(action.call);
      if (call >= by_call.size()) by_call.resize(call + 1);
      by_call[call].emplace_back(action.device.length(), capture.rank);
    }
  }
  VisibleCalls visible{.waiting = std::vector<Nanos>(static_cast<std::size_t>(job.layout.ranks()))};
  for (const std::vector<Sighting>& sightings : by_call) {
    if (sightings.size() < 2) continue;
    const Nanos shortest = std::ranges::min(sightings).first;
    ++visible.calls;
    visible.transfer += shortest;
    for (const auto& [length, rank] : sightings)
      visible.waiting[static_cast<std::size_t>(rank)] += length - shortest;
  }
  return visible;
}

}  // namespace rlinsight::sim
