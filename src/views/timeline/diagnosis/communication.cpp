// The figures of a run's collectives: by group and size, by rank, and by who waits for whom.
#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "questions.h"

namespace rlinsight {
namespace {

// With dynamic batches every call has a size of its own. Beyond so many, sizes within a factor of two share a
// row.
constexpr std::size_t kMostSizes = 16;
constexpr std::size_t kShownPerRow = 5;
constexpr std::size_t kMostShownParts = 100'000;

// A matched call, or one that was seen on one rank only.
struct CountedCall {
  std::span<const Member> members;
  const Call* matched = nullptr;
  std::int64_t bytes = RecordedCall::kAbsent;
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
    result_.call_of.resize(timeline_.captures.size());
    for (const Call& call : graph_.calls) {
      if (counts(graph_[call.last])) add_matched(call);
    }
    std::size_t unmatched = 0;
    for (const Lane& lane : graph_.lanes)
      unmatched += static_cast<std::size_t>(std::ranges::count(lane.arrivals, kNoCall, &Arrival::call));
    lone_.reserve(unmatched);
    for (std::uint32_t lane = 0; lane < graph_.lanes.size(); ++lane) {
      for (std::uint32_t index = 0; index < graph_.lanes[lane].arrivals.size(); ++index) {
        const Arrival& arrival = graph_[{lane, index}];
        if (arrival.call == kNoCall && counts(arrival)) add_unmatched({lane, index});
      }
    }
    add_rows();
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

  void add_matched(const Call& call) {
    const auto number = static_cast<std::uint32_t>(result_.matched.size());
    const std::uint32_t last = worker_of(call.last);
    result_.matched.push_back({call.transfer, last, static_cast<std::uint32_t>(call.members.size())});
    result_.transfer += call.transfer;
    result_.partial += graph_.is_whole(call) ? 0 : 1;
    ++workers_[last].last;
    CountedCall counted{call.members, &call};
    for (const Member member : call.members) {
      const Arrival& arrival = graph_[member];
      counted.bytes = std::max(counted.bytes, arrival.recorded->bytes);
      std::vector<std::uint32_t>& numbers = result_.call_of[arrival.capture];
      if (numbers.size() <= arrival.recorded->collective)
        numbers.resize(arrival.recorded->collective + 1, Communication::kUnmatched);
      numbers[arrival.recorded->collective] = number;
      WorkerWaiting& own = workers_[worker_of(member)];
      ++own.calls;
      own.wait += graph_.wait(arrival);
      own.exposed_wait += graph_.exposed_wait(arrival);
      if (worker_of(member) == last || graph_.wait(arrival) == 0) continue;
      WaitingPair& pair = pairs_[(std::uint64_t{worker_of(member)} << 32U) | last];
      pair = {worker_of(member), last, pair.calls + 1, pair.wait + graph_.wait(arrival)};
    }
    CollectiveKind kind = graph_[call.last].type->kind;
    if (kind == CollectiveKind::Receive) kind = CollectiveKind::Send;
    calls_[{stage_of(graph_[call.last]), kind, true, call.group, "", std::nullopt, graph_.is_whole(call)}]
        .push_back(counted);
  }

  void add_unmatched(Member member) {
    const Arrival& arrival = graph_[member];
    const RecordedGroup* const group = recorded_group(timeline_, arrival);
    ++result_.unmatched;
    calls_[{stage_of(arrival), arrival.type->kind, false, graph_.lanes[member.lane].job,
            group != nullptr ? std::string_view(group->name) : "", arrival.type->group_size,
            arrival.type->on_host}]
        .push_back({{&lone_.emplace_back(member), 1}, nullptr, arrival.recorded->bytes});
  }

  [[nodiscard]] CollectiveRow row_of(const RowKey& key, const std::vector<CountedCall>& calls) const {
    const Call* const matched = calls.front().matched;
    const Arrival& like = graph_[calls.front().members.front()];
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
    add_bytes(calls, row);
    return row;
  }

  void add_times(const std::vector<CountedCall>& calls, CollectiveRow& row) const {
    std::map<std::uint32_t, std::uint64_t> times_last;
    row.transit = 0;
    for (const CountedCall& call : calls) {
      const Member last = call.matched != nullptr ? call.matched->last : call.members.front();
      const RecordedCall& shortest = *graph_[last].recorded;
      row.transfer += shortest.time.length();
      if (shortest.transit == RecordedCall::kAbsent) row.transit.reset();
      if (row.transit) *row.transit += shortest.transit;
      for (const Member member : call.members) {
        times_last[worker_of(member)] += member.lane == last.lane ? 1 : 0;
        row.wait += graph_.wait(graph_[member]);
        row.duration += graph_[member].time().length();
        row.hidden += graph_[member].recorded->hidden;
      }
    }
    for (const auto& [worker, times] : times_last) {
      row.workers.push_back(worker);
      if (row.is_matched && times > row.times_last)
        std::tie(row.most_often_last, row.times_last) = std::pair(worker, times);
    }
  }

  static void add_bytes(const std::vector<CountedCall>& calls, CollectiveRow& row) {
    if (calls.front().bytes == RecordedCall::kAbsent) return;
    std::set<std::int64_t> sizes;
    std::int64_t total = 0;
    for (const CountedCall& call : calls) {
      sizes.insert(call.bytes);
      if (__builtin_add_overflow(total, call.bytes, &total)) return;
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
    for (auto& [key, calls] : calls_) {
      std::set<std::int64_t> sizes;
      for (const CountedCall& call : calls) sizes.insert(call.bytes);
      std::map<std::int64_t, std::vector<CountedCall>> by_size;
      for (const CountedCall& call : std::exchange(calls, {})) {
        const bool is_exact = sizes.size() <= kMostSizes || call.bytes < 0;
        by_size[is_exact ? call.bytes
                         : static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(call.bytes)))]
            .push_back(call);
      }
      for (auto& [size, own] : by_size) {
        CollectiveRow row = row_of(key, own);
        rows.emplace_back(std::move(row), std::move(own));
      }
    }
    std::ranges::stable_sort(rows, std::greater(),
                             [](const auto& one) { return one.first.transfer + one.first.wait; });
    for (auto& [row, calls] : rows) {
      result_.duration += row.duration;
      result_.hidden += row.hidden;
      show_longest(calls);
      result_.rows.push_back(std::move(row));
    }
  }

  // Of the row that is added next.
  void show_longest(std::vector<CountedCall>& calls) {
    const auto length_of = [&](const CountedCall& call) {
      Nanos length = 0;
      for (const Member member : call.members)
        length += call.matched != nullptr ? graph_.wait(graph_[member]) : graph_[member].time().length();
      return length;
    };
    std::vector<std::pair<Nanos, std::size_t>> order;
    order.reserve(calls.size());
    for (const CountedCall& call : calls) order.emplace_back(-length_of(call), order.size());
    std::ranges::sort(order);
    for (const auto& [length, index] : std::span(order).first(std::min(order.size(), kShownPerRow))) {
      const CountedCall& call = calls[index];
      if (shown_parts_ > kMostShownParts) return;
      shown_parts_ += call.members.size();
      const Member last = call.matched != nullptr ? call.matched->last : call.members.front();
      const Span* const span = graph_[last].span;
      ShownCall& shown = result_.shown.emplace_back(ShownCall{static_cast<std::uint32_t>(result_.rows.size()),
                                                              span != nullptr ? span->step : std::nullopt,
                                                              graph_[last].time().length(), worker_of(last)});
      for (const Member member : call.members)
        shown.parts.push_back({worker_of(member), graph_[member].time()});
    }
  }

  void add_workers() {
    for (auto& [worker, own] : workers_) {
      own.worker = worker;
      own.caused = context_.origins.caused[worker];
      result_.workers.push_back(own);
    }
    for (const auto& [key, pair] : pairs_) result_.pairs.push_back(pair);
    std::ranges::sort(result_.pairs, {},
                      [](const WaitingPair& pair) { return std::pair(pair.waiter, pair.last); });
    result_.sizes = context_.layout.sizes;
    for (std::uint32_t worker = 0; worker < timeline_.workers.size(); ++worker)
      result_.pipeline_stages.push_back(context_.layout.stage_of(worker));
  }

  const Timeline& timeline_;
  const Graph& graph_;
  const DiagnosisContext& context_;
  Communication result_;
  std::vector<Member> lone_;  // reserved, since CountedCall points into it
  std::map<RowKey, std::vector<CountedCall>> calls_;
  std::map<std::uint32_t, WorkerWaiting> workers_;
  std::unordered_map<std::uint64_t, WaitingPair> pairs_;
  std::size_t shown_parts_ = 0;
};

}  // namespace

void summarise_communication(DiagnosisContext& context) {
  context.diagnosis.communication = CommunicationTable(context).make();
}

}  // namespace rlinsight
