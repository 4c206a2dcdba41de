#include "workers.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct SeenProcess {
  Worker worker;  // labelled as if no other had its rank
  std::optional<std::int64_t> pid;
  std::string named_group;
  Extent life;
  std::map<std::string, Nanos> stages;
  std::vector<Span*> spans;
};

Worker worker_of(const Digest& digest, const Span& span, bool several_drivers) {
  const CaptureOrigin& origin = digest.capture.origin;
  const auto replica = origin.replica ? origin.replica : replica_in(span.role);
  const auto pid = span.process ? span.process : origin.pid;
  std::string process = pid ? fmt::format("pid {}", *pid)
                            : valid_utf8(std::filesystem::path(digest.capture.file).filename().native());
  if (pid && !origin.host.empty()) process = origin.host + " " + process;
  if (!origin.merged_ranks.empty())
    process = origin.merged_ranks.at(static_cast<std::size_t>(span.process.value_or(0)));
  if (span.pool == Pool::Driver)
    return {Pool::Driver, {}, {}, several_drivers ? "driver " + process : "driver"};

  std::string label = origin.rank ? fmt::format("rank {}", *origin.rank) : process;
  if (origin.rank && span.process) label += fmt::format(" pid {}", *span.process);
  if (origin.rank && origin.group.starts_with("DP-")) label += " " + origin.group;
  if (!replica) return {span.pool, {}, origin.rank, std::move(label)};
  return {Pool::Rollout, replica, origin.rank, fmt::format("replica {} {}", *replica, label)};
}

// Of two spans of one capture.
bool have_one_worker(const Span& one, const Span& other) {
  return one.pool == other.pool && one.process == other.process &&
         replica_in(one.role) == replica_in(other.role);
}

// Adds it if it is new.
SeenProcess& process_among(std::vector<SeenProcess>& namesakes, SeenProcess seen) {
  const auto known = std::ranges::find_if(namesakes, [&](const SeenProcess& one) {
    return (one.pid == seen.pid || !one.pid || !seen.pid) &&
           (one.named_group == seen.named_group || one.named_group.empty() || seen.named_group.empty());
  });
  return known == namesakes.end() ? namesakes.emplace_back(std::move(seen)) : *known;
}

bool has_several_drivers(const std::vector<Digest>& digests) {
  std::set<std::optional<std::int64_t>> pids;
  for (const Digest& digest : digests) {
    for (const Span& span : digest.spans) {
      if (span.pool == Pool::Driver) pids.insert(span.process ? span.process : digest.capture.origin.pid);
    }
  }
  return pids.size() > 1;
}

// By label, then in order of start.
std::map<std::string, std::vector<SeenProcess>> processes_of(std::vector<Digest>& digests,
                                                             const StageTable& stages) {
  const bool several_drivers = has_several_drivers(digests);
  std::map<std::string, std::vector<SeenProcess>> by_label;
  for (Digest& digest : digests) {
    const CaptureOrigin& origin = digest.capture.origin;
    // Where a name has no worker group, its first word is a stage.
    const std::string group = stages.is_known(origin.group) ? "" : origin.group;
    SeenProcess* process = nullptr;
    for (Span& span : digest.spans) {
      if (process == nullptr || !have_one_worker(*process->spans.back(), span)) {
        Worker worker = worker_of(digest, span, several_drivers);
        std::vector<SeenProcess>& namesakes = by_label[worker.label];
        process = &process_among(namesakes, {std::move(worker), origin.pid, group});
      }
      process->life.add(span.time);
      process->stages[stages.stage_of(span.role)] += span.time.length();
      process->spans.push_back(&span);
    }
  }
  for (auto& [label, namesakes] : by_label)
    std::ranges::stable_sort(namesakes, {}, [](const SeenProcess& one) { return one.life.interval().start; });
  return by_label;
}

const std::string& longest_stage(const SeenProcess& process) {
  return std::ranges::max_element(
             process.stages, {},
             [](const auto& stage) { return std::pair(!runs_per_batch(stage.first), stage.second); })
      ->first;
}

// After a job is resumed, a new process does the work of the old one.
void join_successors(std::vector<SeenProcess>& namesakes) {
  if (namesakes.size() == 1) return;
  std::vector<SeenProcess> workers;
  for (SeenProcess& next : namesakes) {
    const auto before = std::ranges::find_if(workers, [&](const SeenProcess& one) {
      return one.named_group == next.named_group && one.life.interval().end <= next.life.interval().start &&
             one.stages.contains(longest_stage(next)) && next.stages.contains(longest_stage(one));
    });
    if (before == workers.end()) {
      workers.push_back(std::move(next));
      continue;
    }
    before->life.add(next.life.interval());
    before->spans.insert(before->spans.end(), next.spans.begin(), next.spans.end());
  }
  namesakes = std::move(workers);
}

// "critic rank 0", or where files do not name the group, "rank 0 (train_batch)".
void tell_apart(std::vector<SeenProcess>& namesakes) {
  std::map<std::string, int> uses;
  for (SeenProcess& process : namesakes) {
    Worker& worker = process.worker;
    if (worker.pool == Pool::Trainer && worker.rank) {
      const bool is_named = !process.named_group.empty();
      worker.group = is_named ? process.named_group : longest_stage(process);
      worker.label = is_named ? fmt::format("{} {}", worker.group, worker.label)
                              : fmt::format("{} ({})", worker.label, shortened(worker.group, 40));
    }
    ++uses[worker.label];
  }
  for (SeenProcess& process : namesakes) {
    if (uses[process.worker.label] > 1)
      process.worker.label += fmt::format(" pid {}", process.pid.value_or(0));
  }
}

}  // namespace

std::vector<Worker> find_workers(std::vector<Digest>& digests, const StageTable& stages) {
  std::map<std::string, std::vector<SeenProcess>> by_label = processes_of(digests, stages);
  bool has_groups = false;
  for (auto& [label, namesakes] : by_label) {
    join_successors(namesakes);
    has_groups |= namesakes.size() > 1 && namesakes.front().worker.pool == Pool::Trainer;
  }
  std::vector<Worker> workers;
  for (auto& [label, namesakes] : by_label) {
    if (has_groups || namesakes.size() > 1) tell_apart(namesakes);
    for (SeenProcess& process : namesakes) {
      for (Span* span : process.spans) span->worker = static_cast<std::uint32_t>(workers.size());
      workers.push_back(std::move(process.worker));
    }
  }
  for (Digest& digest : digests) {
    for (OutsideWork& work : digest.outside_work)
      work.worker = std::ranges::find(digest.spans, work.process, &Span::process)->worker;
  }
  return workers;
}

}  // namespace rlinsight
