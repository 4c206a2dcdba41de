// The figures of a run's collectives: by group and size, by rank, and by who waits for whom.
#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <set>
#include <tuple>

#include "questions.h"
#include "rlinsight/base/spare_threads.h"

namespace rlinsight {
namespace {

// With dynamic batches every call has a size of its own. Beyond so many, sizes within a factor of two share a
// row.
constexpr std::size_t kMostSizes = 16;
constexpr std::size_t kShownPerRow = 5;
constexpr std::size_t kMostShownParts = 100'000;

// A matched call, or one that was seen on one rank only.
struct CountedCall {
  Member last;
  std::uint32_t matched = kNoCall;
};

// As in NVIDIA's nccl-tests: what each link carries, for each byte of the buffer.
std::optional<double> bus_factor(CollectiveKind kind, std::optional<std::int64_t> size) {
  using enum CollectiveKind;
  if (kind == Broadcast || kind == Reduce || kind == Send || kind == Receive) return 1;
  if (!(size > 1) || kind == Unknown || kind == Barrier || kind == SendReceive) return std::nullopt;
  return (kind == AllReduce ? 2 : 1) * static_cast<double>(*size - 1) / static_cast<double>(*size);
}

class CommunicationTable {
 public:
  explicit CommunicationTable(const DiagnosisContext& context)
      : timeline_(context.timeline), graph_(context.graph), context_(context) {}

  Communication make() && {
    numbers_.resize(graph_.calls.size(), Communication::kUnmatched);
    for (std::uint32_t call = 0; call < graph_.calls.size(); ++call) {
      if (counts(graph_[graph_.calls[call].last])) add_matched(call);
    }
    for (std::uint32_t lane = 0; lane < graph_.lanes.size() && graph_.members.size() < graph_.arrivals;
         ++lane) {
      for (std::uint32_t index = 0; index < graph_.lanes[lane].arrivals.size(); ++index) {
        const Arrival& arrival = graph_[{lane, index}];
        if (arrival.call == kNoCall && counts(arrival)) add_unmatched({lane, index});
      }
    }
    add_rows();
    make_room_for_numbers();
    add_workers();
    return std::move(result_);
  }

 private:
  // Stage, kind, the group if matched, and else its name and size.
  using RowKey = std::tuple<std::optional<std::uint32_t>, CollectiveKind, bool, std::uint32_t,
                            std::string_view, std::optional<std::int64_t>, bool>;

  [[nodiscard]] bool counts(const Arrival& arrival) const {
    return arrival.span != nullptr || !timeline_.is_filtered;
  }
  [[nodiscard]] std::uint32_t worker_of(Member member) const { return graph_.lanes[member.lane].worker; }
  static std::optional<std::uint32_t> stage_of(const Arrival& arrival) {
    return arrival.span != nullptr ? arrival.span->stage : std::nullopt;
  }

  // The result can point into `call`.
  [[nodiscard]] std::span<const Member> members_of(const CountedCall& call) const {
    return call.matched != kNoCall ? graph_.calls[call.matched].members : std::span(&call.last, 1);
  }
  [[nodiscard]] std::int64_t bytes_of(const CountedCall& call) const {
    return call.matched != kNoCall ? graph_.calls[call.matched].bytes : graph_[call.last].recorded->bytes;
  }

  void add_matched(std::uint32_t index) {
    const Call& call = graph_.calls[index];
    numbers_[index] = static_cast<std::uint32_t>(result_.matched.size());
    result_.matched.push_back(
        {call.transfer, worker_of(call.last), static_cast<std::uint32_t>(call.members.size())});
    result_.transfer += call.transfer;
    result_.partial += graph_.is_whole(call) ? 0 : 1;
    CollectiveKind kind = graph_[call.last].type->kind;
    if (kind == CollectiveKind::Receive) kind = CollectiveKind::Send;
    calls_[{stage_of(graph_[call.last]), kind, true, call.group, "", std::nullopt, graph_.is_whole(call)}]
        .push_back({call.last, index});
  }

  void add_unmatched(Member member) {
    const Arrival& arrival = graph_[member];
    const RecordedGroup* const group = recorded_group(timeline_, arrival);
    ++result_.unmatched;
    calls_[{stage_of(arrival), arrival.type->kind, false, graph_.lanes[member.lane].job,
            group != nullptr ? std::string_view(group->name) : "", arrival.type->group_size,
            arrival.type->on_host}]
        .push_back({member});
  }

  [[nodiscard]] CollectiveRow row_of(const RowKey& key, const std::vector<CountedCall>& calls) const {
    const Call* const matched =
        calls.front().matched != kNoCall ? &graph_.calls[calls.front().matched] : nullptr;
    const Arrival& like = graph_[members_of(calls.front()).front()];
    const RecordedGroup* const group = recorded_group(timeline_, like);
    CollectiveRow row{.stage = std::get<0>(key), .kind = std::get<1>(key), .calls = calls.size()};
    if (group != nullptr) row.group = group->name;
    if (group != nullptr) row.role = role_in_description(group->description);
    row.group_size = like.type->group_size;
    row.least_group_size = like.type->least_group_size;
    row.on_host = like.type->on_host;
    if (matched != nullptr) {
      row.role = context_.layout.roles[matched->group];
      row.group_size = graph_.groups[matched->group].size;
      row.is_matched = true;
      row.is_whole = graph_.is_whole(*matched);
    }
    add_times(calls, row);
    add_members(calls, row);
    add_bytes(calls, row);
    return row;
  }

  void add_times(const std::vector<CountedCall>& calls, CollectiveRow& row) const {
    row.transit = 0;
    for (const CountedCall& call : calls) {
      const RecordedCall& shortest = *graph_[call.last].recorded;
      row.transfer += shortest.time.length();
      if (shortest.transit == RecordedCall::kAbsent) row.transit.reset();
      if (row.transit) *row.transit += shortest.transit;
      const Call* const matched = call.matched != kNoCall ? &graph_.calls[call.matched] : nullptr;
      row.wait += matched != nullptr ? matched->wait() : 0;
      row.duration += matched != nullptr ? matched->duration : shortest.time.length();
      row.hidden += matched != nullptr ? matched->hidden : shortest.hidden;
    }
  }

  void add_members(const std::vector<CountedCall>& calls, CollectiveRow& row) const {
    boost::unordered_flat_map<std::uint32_t, std::uint64_t> times_last;
    bool has_all = !row.is_matched;
    for (const CountedCall& call : calls) {
      ++times_last[worker_of(call.last)];
      if (has_all) continue;
      const Call& matched = graph_.calls[call.matched];
      for (const Member member : matched.members) times_last.try_emplace(worker_of(member));
      has_all = matched.members.size() == graph_.groups[matched.group].lanes.size();
    }
    for (const auto& [worker, times] : times_last) row.workers.push_back(worker);
    std::ranges::sort(row.workers);
    for (const std::uint32_t worker : row.workers) {
      if (row.is_matched && times_last[worker] > row.times_last)
        std::tie(row.most_often_last, row.times_last) = std::pair(worker, times_last[worker]);
    }
  }

  void add_bytes(const std::vector<CountedCall>& calls, CollectiveRow& row) const {
    if (bytes_of(calls.front()) == RecordedCall::kAbsent) return;
    std::set<std::int64_t> sizes;
    std::int64_t total = 0;
    for (const CountedCall& call : calls) {
      sizes.insert(bytes_of(call));
      if (__builtin_add_overflow(total, bytes_of(call), &total)) return;
    }
    row.sizes = sizes.size();
    row.bytes = total / std::ssize(calls);
    // Unmatched calls of several ranks may be the same ones.
    if (row.is_matched || row.workers.size() == 1) row.total_bytes = total;
    // Otherwise the time has waiting in it, and would make the network seem slow.
    const auto factor = bus_factor(row.kind, row.group_size);
    if (factor && row.is_whole && row.transfer > 0)
      row.bus_gbps = *factor * static_cast<double>(total) / static_cast<double>(row.transfer);
  }

  void add_rows() {
    std::vector<std::pair<CollectiveRow, std::vector<CountedCall>>> rows;
    std::vector<const RowKey*> keys;  // by row
    for (auto& [key, calls] : calls_) {
      std::set<std::int64_t> sizes;
      for (const CountedCall& call : calls) sizes.insert(bytes_of(call));
      std::map<std::int64_t, std::vector<CountedCall>> by_size;
      for (const CountedCall& call : std::exchange(calls, {})) {
        const std::int64_t bytes = bytes_of(call);
        const bool is_exact = sizes.size() <= kMostSizes || bytes < 0;
        by_size[is_exact ? bytes
                         : static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(bytes)))]
            .push_back(call);
      }
      for (auto& [size, own] : by_size) {
        rows.emplace_back(CollectiveRow(), std::move(own));
        keys.push_back(&key);
      }
    }
    for_each_index(rows.size(), graph_.arrivals, [&](std::uint32_t index) {
      auto& [row, calls] = rows[index];
      row = row_of(*keys[index], calls);
      calls = longest_of(calls);
    });
    std::ranges::stable_sort(rows, std::greater(),
                             [](const auto& one) { return one.first.transfer + one.first.wait; });
    for (auto& [row, calls] : rows) {
      result_.duration += row.duration;
      result_.hidden += row.hidden;
      show(calls);
      result_.rows.push_back(std::move(row));
    }
  }

  // The few that are shown.
  [[nodiscard]] std::vector<CountedCall> longest_of(const std::vector<CountedCall>& calls) const {
    const auto order_of = [&](const CountedCall& call) {
      return call.matched != kNoCall ? -graph_.calls[call.matched].wait()
                                     : -graph_[call.last].time().length();
    };
    std::vector<CountedCall> longest;
    for (const CountedCall& call : calls) {
      longest.insert(std::ranges::upper_bound(longest, order_of(call), {}, order_of), call);
      if (longest.size() > kShownPerRow) longest.pop_back();
    }
    return longest;
  }

  // Of the row that is added next.
  void show(const std::vector<CountedCall>& calls) {
    for (const CountedCall& call : calls) {
      if (shown_parts_ > kMostShownParts) return;
      shown_parts_ += members_of(call).size();
      const Arrival& last = graph_[call.last];
      ShownCall& shown = result_.shown.emplace_back(ShownCall{
          static_cast<std::uint32_t>(result_.rows.size()),
          last.span != nullptr ? last.span->step : std::nullopt, last.time().length(), worker_of(call.last)});
      for (const Member member : members_of(call))
        shown.parts.push_back({worker_of(member), graph_[member].time()});
    }
  }

  // Beforehand, since several workers can share a capture.
  void make_room_for_numbers() {
    result_.call_of.resize(timeline_.captures.size());
    if (result_.matched.empty()) return;
    for_each_index(result_.call_of.size(), graph_.arrivals, [&](std::uint32_t capture) {
      std::size_t count = 0;
      for (const DeviceCalls& device : timeline_.captures[capture].calls.devices) {
        for (const RecordedCall& call : device.calls)
          count = std::max<std::size_t>(count, call.collective + 1);
      }
      result_.call_of[capture].assign(count, Communication::kUnmatched);
    });
  }

  // Also fills in the numbers of its calls.
  std::pair<WorkerWaiting, std::vector<WaitingPair>> waiting_of(std::uint32_t worker) {
    WorkerWaiting own{.worker = worker, .caused = context_.origins.caused[worker]};
    boost::unordered_flat_map<std::uint32_t, WaitingPair> by_last;
    for (const Lane& lane : graph_.lanes_of(worker)) {
      for (const Arrival& arrival : lane.arrivals) {
        if (arrival.call == kNoCall || numbers_[arrival.call] == Communication::kUnmatched) continue;
        result_.call_of[arrival.capture][arrival.recorded->collective] = numbers_[arrival.call];
        const Lane& last = graph_.lanes[graph_.calls[arrival.call].last.lane];
        ++own.calls;
        own.last += &last == &lane ? 1 : 0;
        own.wait += graph_.wait(arrival);
        own.exposed_wait += graph_.exposed_wait(arrival);
        if (last.worker == worker || graph_.wait(arrival) == 0) continue;
        WaitingPair& pair = by_last[last.worker];
        pair = {worker, last.worker, pair.calls + 1, pair.wait + graph_.wait(arrival)};
      }
    }
    std::vector<WaitingPair> pairs;
    pairs.reserve(by_last.size());
    for (const auto& [last, pair] : by_last) pairs.push_back(pair);
    std::ranges::sort(pairs, {}, &WaitingPair::last);
    return {own, std::move(pairs)};
  }

  void add_workers() {
    std::vector<std::pair<WorkerWaiting, std::vector<WaitingPair>>> all(timeline_.workers.size());
    for_each_index(all.size(), graph_.arrivals,
                   [&](std::uint32_t worker) { all[worker] = waiting_of(worker); });
    std::size_t count = 0;
    for (const auto& [own, pairs] : all) count += pairs.size();
    result_.pairs.reserve(count);
    for (const auto& [own, pairs] : all) {
      if (own.calls > 0) result_.workers.push_back(own);
      result_.pairs.insert(result_.pairs.end(), pairs.begin(), pairs.end());
    }
    result_.sizes = context_.layout.sizes;
    for (std::uint32_t worker = 0; worker < timeline_.workers.size(); ++worker)
      result_.pipeline_stages.push_back(context_.layout.stage_of(worker));
  }

  const Timeline& timeline_;
  const Graph& graph_;
  const DiagnosisContext& context_;
  Communication result_;
  std::vector<std::uint32_t> numbers_;  // by call of the graph, as in Communication::call_of
  std::map<RowKey, std::vector<CountedCall>> calls_;
  std::size_t shown_parts_ = 0;
};

}  // namespace

void summarise_communication(DiagnosisContext& context) {
  context.diagnosis.communication = CommunicationTable(context).make();
}

}  // namespace rlinsight
