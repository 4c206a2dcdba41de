#include "runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "problems.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct PlacedCapture {
  const Digest* digest = nullptr;
  Interval time;
  std::optional<std::int64_t> first_step;
  std::optional<std::int64_t> last_step;

  [[nodiscard]] const CaptureOrigin& origin() const { return digest->capture.origin; }
};

// By start. Without a wall clock, nothing tells which run a capture is of.
std::vector<PlacedCapture> placed_captures(const std::vector<Digest>& digests) {
  std::vector<PlacedCapture> placed;
  for (const Digest& digest : digests) {
    if (digest.capture.has_wall_clock)
      placed.push_back({&digest, digest.time(), digest.spans.front().step, digest.spans.back().step});
  }
  std::ranges::stable_sort(placed, {}, [](const PlacedCapture& one) { return one.time.start; });
  return placed;
}

IntervalSet time_of_processes(const std::vector<PlacedCapture>& captures) {
  std::map<std::tuple<std::string_view, std::int64_t>, Extent> lives;
  std::vector<Interval> times;
  for (const PlacedCapture& capture : captures) {
    times.push_back(capture.time);
    if (const auto pid = capture.origin().pid) lives[{capture.origin().host, *pid}].add(capture.time);
  }
  for (const auto& [process, life] : lives) times.push_back(life.interval());
  return IntervalSet(std::move(times));
}

IntervalSet time_of_captures(const std::vector<PlacedCapture>& captures) {
  std::vector<Interval> times(captures.size());
  std::ranges::transform(captures, times.begin(), &PlacedCapture::time);
  return IntervalSet(std::move(times));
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

// When each run but the first starts. The sign is a worker that runs a stage again in a new process, or,
// since a container gives each run the same pids, with its steps counted from the beginning. A resumed job,
// whose steps go on, is one run.
std::set<Nanos> run_starts(const std::vector<PlacedCapture>& captures, const StageTable& stages) {
  const IntervalSet processes = time_of_processes(captures);
  const IntervalSet recorded = time_of_captures(captures);
  const bool has_steps =
      std::ranges::any_of(captures, [](const PlacedCapture& one) { return one.first_step.has_value(); });
  using Number = std::optional<std::int64_t>;
  std::map<std::tuple<Pool, Number, Number, std::string_view, std::string>, const PlacedCapture*> latest;
  std::set<Nanos> starts;
  for (const PlacedCapture& now : captures) {
    const CaptureOrigin& origin = now.origin();
    for (const Span& span : now.digest->spans) {
      // The actor and the critic both run it.
      if (runs_per_batch(span.role) && !now.first_step) continue;
      const PlacedCapture* const before = std::exchange(
          latest[{span.pool, origin.replica, origin.rank, origin.group, stages.stage_of(span.role)}], &now);
      if (before == nullptr || before->time.end >= now.time.start) continue;
      const bool is_new_process = origin.pid && before->origin().pid && origin.pid != before->origin().pid;
      const bool both_count = now.first_step && before->last_step;
      std::optional<Nanos> start;
      if (is_new_process && (both_count ? now.first_step <= before->last_step : !has_steps)) {
        start = restart_within({before->time.end, now.time.start}, processes);
      }
      if (!start && both_count && now.first_step < before->last_step) {
        start = restart_within({before->time.end, now.time.start}, recorded);
      }
      // Each rank finds the restart anew, and one that was profiled longer may find another pause.
      const auto known = starts.upper_bound(before->time.end);
      if (start && (known == starts.end() || *known > now.time.start)) starts.insert(*start);
    }
  }
  return starts;
}

std::string describe_runs(const std::vector<std::vector<const PlacedCapture*>>& runs, std::size_t shown) {
  constexpr std::size_t kNamedRuns = 5;
  const auto describe = [&](std::size_t run) {
    return fmt::format("run {} ({} from {})", run + 1, counted(runs[run].size(), "capture"),
                       utc_text(runs[run].front()->time.start));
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

void keep_one_run(std::vector<Digest>& digests, std::optional<std::int64_t> wanted, const StageTable& stages,
                  Diagnostics& diagnostics) {
  const std::vector<PlacedCapture> captures = placed_captures(digests);
  const std::set<Nanos> found = run_starts(captures, stages);
  const std::vector<Nanos> starts(found.begin(), found.end());
  std::vector<std::vector<const PlacedCapture*>> runs(starts.size() + 1);
  for (const PlacedCapture& capture : captures)
    runs[static_cast<std::size_t>(std::ranges::upper_bound(starts, capture.time.start) - starts.begin())]
        .push_back(&capture);
  if (wanted > std::ssize(runs)) {
    throw Error(
        fmt::format(
            "timeline.parser.run is {}, but the input holds {}. Give a lower number, or leave the key out.",
            wanted.value_or(0), counted(runs.size(), "run")),
        ExitCode::Usage);
  }
  if (runs.size() == 1) return;

  const auto shown = static_cast<std::size_t>(wanted.value_or(std::ssize(runs)) - 1);
  std::set<std::string> left_out;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const PlacedCapture* capture : runs[run]) {
      if (run != shown) left_out.insert(capture->digest->capture.file);
    }
  }
  std::erase_if(diagnostics, [&](const Diagnostic& one) { return left_out.contains(one.file); });
  diagnostics.push_back(diagnose(problems::kSeveralRuns, "", describe_runs(runs, shown), runs.size()));
  std::erase_if(digests, [&](const Digest& digest) { return left_out.contains(digest.capture.file); });
}

}  // namespace rlinsight
