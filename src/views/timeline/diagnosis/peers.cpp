#include "peers.h"

#include <algorithm>
#include <tuple>

#include "rlinsight/base/parallel.h"

namespace rlinsight {
namespace {

// A worker's run of a stage, as the graph sees it.
struct RunAccount {
  Lateness lateness;
  Nanos matched = 0;  // exposed time in matched calls
  Nanos waiting = 0;  // all exposed time in collectives
  Nanos idle = 0;
  Nanos host_time = 0;
  Nanos host_time_since = 0;  // the previous span
  Nanos duration = 0;
};

RunAccount account_of(const DiagnosisContext& context, const WorkerRun& run) {
  RunAccount account{.waiting = run.split.exposed_comm, .idle = run.split.idle};
  for (const Span* span : run.spans) {
    const Lateness& own = context.origins.spans[context.index_of(*span)];
    const SpanCalls& calls = context.span_calls[context.index_of(*span)];
    account.lateness.behind += own.behind;
    account.lateness.by_host += own.by_host;
    account.lateness.among_profiled |= own.among_profiled;
    account.matched += calls.matched;
    account.waiting += calls.on_host;
    account.idle -= calls.on_host;
    account.host_time += span->host_time;
    account.host_time_since += span->host_time_before + span->host_time;
    account.duration += span->own_time().length();
  }
  return account;
}

// The median of two or more values, without one of them.
class OthersMedian {
 public:
  template <typename Get>
  OthersMedian(const std::vector<RunAccount>& accounts, const Get& get) : values_(accounts.size()) {
    std::ranges::transform(accounts, values_.begin(), get);
    select();
  }
  explicit OthersMedian(std::vector<Nanos> values) : values_(std::move(values)) { select(); }

  [[nodiscard]] Nanos excess_of(Nanos value) const {
    const auto other = [&](std::size_t index) { return values_[values_[index] < value ? index : index + 1]; };
    const std::size_t count = values_.size() - 1;
    return value - (other((count - 1) / 2) + other(count / 2)) / 2;
  }
  [[nodiscard]] Nanos least() const { return values_.front(); }
  [[nodiscard]] Nanos lower_quartile() const { return values_[(values_.size() - 1) / 4]; }
  [[nodiscard]] Nanos lower_median() const { return values_[(values_.size() - 1) / 2]; }

 private:
  // Puts only the values that are read above where sorting would put them.
  void select() {
    const auto first = values_.begin();
    const auto middle = first + (std::ssize(values_) - 2) / 2;
    const auto quartile = first + (std::ssize(values_) - 1) / 4;
    std::nth_element(first, middle, values_.end());
    std::partial_sort(middle + 1, middle + std::min<std::ptrdiff_t>(3, values_.end() - middle),
                      values_.end());
    std::nth_element(first, quartile, middle);
    std::nth_element(first, first, quartile);
  }

  std::vector<Nanos> values_;
};

// Where calls are not matched, the stage as a whole is the one call: who waits least in it came last.
class PeerAccounts {
 public:
  explicit PeerAccounts(const std::vector<RunAccount>& all)
      : behind_(all, [](const RunAccount& one) { return one.lateness.behind; }),
        by_host_(all, [](const RunAccount& one) { return one.lateness.by_host; }),
        waiting_(all, &RunAccount::waiting),
        idle_(all, &RunAccount::idle),
        host_time_(all, &RunAccount::host_time),
        host_time_since_(all, &RunAccount::host_time_since),
        duration_(all, &RunAccount::duration) {
    Nanos matched = 0;
    Nanos waiting = 0;
    for (const RunAccount& one : all) {
      matched += one.matched;
      waiting += one.waiting;
    }
    is_matched_ = 2 * matched > waiting;
  }

  [[nodiscard]] Nanos duration() const { return duration_.lower_median(); }

  // A host cannot have cost more than it was busier than the others.
  [[nodiscard]] Nanos host_loss(const RunAccount& own) const {
    if (is_matched_) {
      const Nanos busier =
          std::max(host_time_.excess_of(own.host_time), host_time_since_.excess_of(own.host_time_since));
      return std::max<Nanos>(0, std::min(by_host_.excess_of(own.lateness.by_host), busier));
    }
    return std::max<Nanos>(0, std::min({idle_.excess_of(own.idle), -waiting_.excess_of(own.waiting),
                                        host_time_.excess_of(own.host_time)}));
  }

  // What follows its last call holds up the stage's end.
  [[nodiscard]] bool holds_up(const RunAccount& own, Nanos excess) const {
    const Nanos overrun = std::max<Nanos>(duration_.excess_of(own.duration), 0);
    if (is_matched_) return own.lateness.behind - behind_.lower_quartile() + overrun >= excess / 4;
    return own.waiting - waiting_.least() <= excess / 2 &&
           overrun - waiting_.excess_of(own.waiting) >= excess / 4;
  }

 private:
  OthersMedian behind_;
  OthersMedian by_host_;
  OthersMedian waiting_;
  OthersMedian idle_;
  OthersMedian host_time_;
  OthersMedian host_time_since_;
  OthersMedian duration_;
  bool is_matched_ = false;
};

// Hosts differ by this much for no reason that a profile shows.
Nanos beyond_jitter(Nanos loss, Nanos duration) {
  return loss >= std::min(2 * kMillisecond, duration / 6) ? loss : 0;
}

bool share_a_group(const Graph& graph, const std::vector<const WorkerRun*>& runs) {
  return std::ranges::any_of(graph.groups, [&](const CallGroup& group) {
    return group.lanes.size() >= runs.size() && std::ranges::all_of(runs, [&](const WorkerRun* run) {
             return std::ranges::binary_search(group.lanes, run->worker, {},
                                               [&](std::uint32_t lane) { return graph.lanes[lane].worker; });
           });
  });
}

std::vector<std::vector<const WorkerRun*>> group_peers(const DiagnosisContext& context,
                                                       const StageRun& stage_run) {
  using Key = std::tuple<std::optional<std::int64_t>, std::optional<std::uint32_t>, std::string_view,
                         std::size_t, bool, bool>;
  std::map<Key, std::vector<const WorkerRun*>> groups;
  for (const WorkerRun& run : stage_run.worker_runs) {
    const Worker& worker = context.timeline.workers[run.worker];
    const Span& span = *run.spans.front();
    const bool shares_calls = context.span_calls[context.index_of(span)].matched > 0;
    if (!run.is_comparable() || (!shares_calls && (!run.has_device_data || (!worker.rank && !span.process))))
      continue;
    // A worker with fewer spans than the others has lost a file, or does another job.
    groups[{worker.replica, context.layout.stage_of(run.worker),
            worker.group.empty() ? run.capture->origin.group : worker.group, run.spans.size(),
            run.capture->unclosed, run.has_device_data}]
        .push_back(&run);
  }
  std::vector<std::vector<const WorkerRun*>> peers;
  for (auto& [key, group] : groups) {
    if (group.size() > 1) peers.push_back(std::move(group));
  }
  return peers;
}

}  // namespace

PeerRun peer_run_of(const DiagnosisContext& context, const StageRun& stage_run,
                    const std::vector<const WorkerRun*>& runs, Measure measure, Baseline baseline) {
  std::vector<RunAccount> accounts;
  accounts.reserve(runs.size());
  for (const WorkerRun* run : runs) accounts.push_back(account_of(context, *run));
  const PeerAccounts peers(accounts);
  std::vector<Nanos> values;
  values.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i)
    values.push_back(measure == Measure::Work
                         ? runs[i]->split.work()
                         : beyond_jitter(peers.host_loss(accounts[i]), peers.duration()));
  const OthersMedian others(values);

  PeerRun result{.stage_run = &stage_run,
                 .median = baseline == Baseline::Median ? others.lower_median() : others.lower_quartile(),
                 .duration = peers.duration()};
  result.samples.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Nanos excess =
        baseline == Baseline::Median ? others.excess_of(values[i]) : values[i] - result.median;
    result.samples.push_back({runs[i], values[i], excess, excess > 0 && peers.holds_up(accounts[i], excess),
                              accounts[i].lateness.among_profiled});
    if (result.typical == nullptr && values[i] == others.lower_quartile()) result.typical = runs[i];
  }
  // A host that is merely part of the noise must not seem large against the little work of a launch-bound
  // job.
  const auto longest = std::ranges::max(values);
  result.work = measure == Measure::Work ? result.median
                                         : std::max(result.duration - longest, result.typical->split.work());
  return result;
}

void find_peers(DiagnosisContext& context) {
  context.peers.resize(context.stage_runs.size());
  parallel_for_on_spare_threads(context.peers.size(), [&](std::size_t index) {
    const StageRun& stage_run = context.stage_runs[index];
    StagePeers& peers = context.peers[index];
    peers.all = group_peers(context, stage_run);
    std::ranges::copy_if(peers.all, std::back_inserter(peers.compared), [&](const auto& runs) {
      const bool trains =
          !stage_run.is_rollout && context.timeline.workers[runs.front()->worker].pool == Pool::Trainer;
      return trains || share_a_group(context.graph, runs);
    });
  });
}

const std::vector<std::vector<const WorkerRun*>>& peer_groups(const DiagnosisContext& context,
                                                              const StageRun& stage_run) {
  return context.peers.at(static_cast<std::size_t>(&stage_run - context.stage_runs.data())).all;
}

const std::vector<std::vector<const WorkerRun*>>& compared_peers(const DiagnosisContext& context,
                                                                 const StageRun& stage_run) {
  return context.peers.at(static_cast<std::size_t>(&stage_run - context.stage_runs.data())).compared;
}

std::vector<PeerRun> peer_runs_of(const DiagnosisContext& context, std::uint32_t stage, Measure measure,
                                  Baseline baseline) {
  std::vector<PeerRun> all;
  for (const StageRun& stage_run : context.stage_runs) {
    if (stage_run.stage != stage) continue;
    for (const auto& runs : compared_peers(context, stage_run))
      all.push_back(peer_run_of(context, stage_run, runs, measure, baseline));
  }
  return all;
}

}  // namespace rlinsight
