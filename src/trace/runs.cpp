#include "rlinsight/trace/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <tuple>

#include "rlinsight/base/error.h"
#include "rlinsight/base/name_pool.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/steps.h"

namespace rlinsight {
namespace {

using Sketches = std::vector<const CaptureSketch*>;
using MaybeNumber = std::optional<std::int64_t>;

// A job needs longer than this to start again.
constexpr Nanos kQuickestRestart = 10 * kSecond;

Interval time_of(const CaptureSketch* capture) { return capture->time.value_or(Interval{}); }

// Those with a wall clock.
Sketches by_start(const std::vector<CaptureSketch>& captures) {
  Sketches placed;
  for (const CaptureSketch& capture : captures) {
    if (capture.time) placed.push_back(&capture);
  }
  std::ranges::stable_sort(placed, {}, [](const CaptureSketch* one) { return time_of(one).start; });
  return placed;
}

struct RunEvidence {
  IntervalSet recorded;
  IntervalSet processes;  // from each one's first capture to its last
  bool has_steps = false;
};

RunEvidence evidence_of(const Sketches& captures) {
  boost::unordered_flat_map<std::tuple<std::string_view, std::int64_t>, Extent> lives;
  std::vector<Interval> times;
  bool has_steps = false;
  for (const CaptureSketch* capture : captures) {
    times.push_back(time_of(capture));
    if (const auto pid = capture->origin.pid) lives[{capture->origin.host, *pid}].add(time_of(capture));
    has_steps |= capture->first_step.has_value();
  }
  IntervalSet recorded(times);
  for (const auto& [process, life] : lives) times.push_back(life.interval());
  return {std::move(recorded), IntervalSet(std::move(times)), has_steps};
}

// The end of the longest part of `between` in which nothing of `occupied` lies.
std::optional<Nanos> restart_within(Interval between, const IntervalSet& occupied) {
  const auto parts = occupied.parts_within({between.start - 1, between.end + 1});
  std::optional<Nanos> restart;
  Nanos longest = 0;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].start - parts[i - 1].end <= longest) continue;
    longest = parts[i].start - parts[i - 1].end;
    restart = parts[i].start;
  }
  return restart;
}

// A stage can run twice in a step, but not after so long a pause.
bool repeats_named_step(const CaptureSketch& before, const CaptureSketch& now) {
  const Nanos pause = time_of(&now).start - time_of(&before).end;
  return now.first_step == before.last_step && now.origin.names_step &&
         pause > std::max(6 * kQuickestRestart, 3 * time_of(&before).length());
}

// `now` runs a stage of `before` again, on the same rank. That is a new run if it is a new process, or, since
// a container gives each run the same pids, if its steps begin again. A resumed job, whose steps go on, is
// one run.
std::optional<Nanos> restart_between(const CaptureSketch& before, const CaptureSketch& now,
                                     const RunEvidence& evidence) {
  const Interval pause{time_of(&before).end, time_of(&now).start};
  const bool is_quick = pause.length() < kQuickestRestart;
  // Without a rank, it may be another worker on another clock.
  if (pause.length() <= 0 || (is_quick && !now.origin.rank)) return std::nullopt;
  const bool is_new_process = now.origin.pid && before.origin.pid && now.origin.pid != before.origin.pid;
  const bool both_count = now.first_step && before.last_step;
  if (is_new_process && (both_count ? now.first_step <= before.last_step : !evidence.has_steps)) {
    if (const auto start = restart_within(pause, evidence.processes)) return start;
  }
  const bool begins_again =
      both_count && (now.first_step < before.last_step || repeats_named_step(before, now));
  return begins_again && !is_quick ? restart_within(pause, evidence.recorded) : std::nullopt;
}

// When each run but the first starts.
std::set<Nanos> run_starts(const Sketches& captures, const StageTable& stages) {
  const RunEvidence evidence = evidence_of(captures);
  NamePool names;
  boost::unordered_flat_map<std::tuple<MaybeNumber, MaybeNumber, NameId, NameId>, const CaptureSketch*>
      latest;
  std::set<Nanos> starts;
  for (const CaptureSketch* now : captures) {
    const CaptureOrigin& origin = now->origin;
    const NameId group = names.intern(origin.group);
    for (const std::string& role : now->roles) {
      // The actor and the critic both run it.
      if (runs_per_batch(role) && !now->first_step) continue;
      const CaptureSketch* const before = std::exchange(
          latest[{origin.replica, origin.rank, group, names.intern(stages.stage_of(role))}], now);
      const auto start = before == nullptr ? std::nullopt : restart_between(*before, *now, evidence);
      if (!start) continue;
      // Each rank finds the restart anew, and one that was profiled longer may find another pause.
      const auto known = starts.upper_bound(time_of(before).end);
      if (known == starts.end() || *known > time_of(now).start) starts.insert(*start);
    }
  }
  return starts;
}

std::string describe_runs(const std::vector<Sketches>& runs, std::size_t shown) {
  constexpr std::size_t kNamedRuns = 5;
  const auto describe = [&](std::size_t run) {
    return fmt::format("run {} ({} from {})", run + 1, counted(runs[run].size(), "capture"),
                       utc_text(time_of(runs[run].front()).start));
  };
  std::vector<std::string> others;
  for (std::size_t run = runs.size(); run-- > 0 && others.size() < kNamedRuns;) {
    if (run != shown) others.push_back(describe(run));
  }
  if (runs.size() > kNamedRuns + 1) others.push_back(counted(runs.size() - kNamedRuns - 1, "older run"));
  return fmt::format("the input holds {} runs. The report shows {}, and leaves out {}", runs.size(),
                     describe(shown), joined(others, ", "));
}

}  // namespace

std::set<std::string> files_of_other_runs(const std::vector<CaptureSketch>& captures,
                                          std::optional<std::int64_t> wanted, const StageTable& stages,
                                          Diagnostics& diagnostics) {
  const Sketches placed = by_start(captures);
  const std::set<Nanos> found = run_starts(placed, stages);
  const std::vector<Nanos> starts(found.begin(), found.end());
  std::vector<Sketches> runs(starts.size() + 1);
  for (const CaptureSketch* capture : placed) {
    const auto run = std::ranges::upper_bound(starts, time_of(capture).start) - starts.begin();
    runs[static_cast<std::size_t>(run)].push_back(capture);
  }
  if (wanted > std::ssize(runs) && !captures.empty()) {
    throw Error(
        fmt::format("input.run is {}, but the input holds {}. Give a lower number, or leave the key out.",
                    wanted.value_or(0), counted(runs.size(), "run")),
        ExitCode::Usage);
  }
  if (runs.size() == 1) return {};

  const auto shown = static_cast<std::size_t>(wanted.value_or(std::ssize(runs)) - 1);
  std::set<std::string> left_out;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const CaptureSketch* capture : runs[run]) {
      if (run != shown) left_out.insert(capture->file);
    }
  }
  std::erase_if(diagnostics, [&](const Diagnostic& one) { return left_out.contains(one.file); });
  diagnostics.push_back(diagnose(problems::kSeveralRuns, "", describe_runs(runs, shown), runs.size()));
  return left_out;
}

std::vector<std::int64_t> step_offsets(const std::vector<CaptureSketch>& captures) {
  std::vector<std::int64_t> offsets(captures.size());
  const auto offset_of = [&](const CaptureSketch* one) -> std::int64_t& {
    return offsets[static_cast<std::size_t>(one - captures.data())];
  };
  // With a file for each stage, each stage counts for itself.
  std::map<std::tuple<std::string_view, MaybeNumber, MaybeNumber, std::vector<std::string>>,
           const CaptureSketch*>
      latest;
  for (const CaptureSketch* now : by_start(captures)) {
    const CaptureOrigin& origin = now->origin;
    if (origin.step || !now->first_step || (!origin.pid && !origin.rank)) continue;
    const CaptureSketch* const before =
        std::exchange(latest[{origin.host, origin.pid, origin.rank, now->roles}], now);
    if (before == nullptr || time_of(before).end > time_of(now).start) continue;
    offset_of(now) = std::max<std::int64_t>(
        before->last_step.value_or(0) + offset_of(before) + 1 - now->first_step.value_or(0), 0);
  }
  return offsets;
}

}  // namespace rlinsight
