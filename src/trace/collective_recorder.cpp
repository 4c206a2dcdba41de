#include "collective_recorder.h"

#include <algorithm>
#include <tuple>

#include "collective_kinds.h"

namespace rlinsight {
namespace {

using Caller = CollectiveRecorder::HostCall;

void fill_gaps(CollectiveCall& call, const CollectiveCall& from) {
  const auto fill = [](auto& known, const auto& other) {
    if (!known) known = other;
  };
  if (call.kind == CollectiveKind::Unknown) call.kind = from.kind;
  if (call.type == DataType::Unknown) call.type = from.type;
  if (!call.input_bytes && !call.output_bytes) {
    call.input_bytes = from.input_bytes;
    call.output_bytes = from.output_bytes;
  }
  fill(call.group, from.group);
  fill(call.group_size, from.group_size);
  fill(call.sequence, from.sequence);
  fill(call.shared_id, from.shared_id);
  fill(call.peer, from.peer);
  fill(call.peer_in_group, from.peer_in_group);
}

// Finds the innermost of some host calls around a launch.
class CallerIndex {
 public:
  explicit CallerIndex(std::vector<Caller> calls) : calls_(std::move(calls)), outer_(calls_.size()) {
    std::ranges::stable_sort(calls_, {}, [](const Caller& call) {
      return std::tuple(call.process, call.thread, call.time.start, -call.time.end);
    });
    for (std::size_t i = 1; i < calls_.size(); ++i)
      outer_[i] = enclosing(&calls_[i - 1], calls_[i].process, calls_[i].thread, calls_[i].time);
  }

  [[nodiscard]] const Caller* around(const HostThread& thread, Interval time) const {
    const auto later = std::ranges::upper_bound(
        calls_, std::tuple(thread.process, thread.thread, time.start), {},
        [](const Caller& call) { return std::tuple(call.process, call.thread, call.time.start); });
    if (later == calls_.begin()) return nullptr;
    return enclosing(&*std::prev(later), thread.process, thread.thread, time);
  }

 private:
  // The call itself or the first around it that contains `time`.
  const Caller* enclosing(const Caller* call, std::int64_t process, std::int64_t thread,
                          Interval time) const {
    if (call->process != process || call->thread != thread) return nullptr;
    while (call != nullptr && !call->time.contains(time))
      call = outer_[static_cast<std::size_t>(call - calls_.data())];
    return call;
  }

  std::vector<Caller> calls_;
  std::vector<const Caller*> outer_;
};

void fill_from_callers(Trace& trace, std::vector<Caller> calls) {
  const CallerIndex index(std::move(calls));
  IdTable<CollectiveId, const Caller*> callers(trace.collectives.size());
  std::map<const Caller*, int> kernels;
  for (const CollectiveId id : callers.ids()) {
    const auto launch = trace.launches[*trace.collectives[id].op];
    if (!launch) continue;
    const HostOp& op = trace.host_ops[*launch];
    callers[id] = index.around(trace.threads[op.thread], op.time);
    ++kernels[callers[id]];
  }
  for (const CollectiveId id : callers.ids()) {
    const Caller* const caller = callers[id];
    if (caller != nullptr && (!caller->is_batch || kernels[caller] == 1))
      fill_gaps(trace.collectives[id].call, caller->call);
  }
}

}  // namespace

GroupId CollectiveRecorder::group(std::string_view name) {
  if (const auto known = named_groups_.find(name); known != named_groups_.end()) return known->second;
  return named_groups_[std::string(name)] = trace_.groups.add({.name = std::string(name)});
}

GroupId CollectiveRecorder::unnamed_group(const std::vector<std::int64_t>& ranks) {
  const auto [entry, is_new] = unnamed_groups_.try_emplace(ranks);
  if (is_new) entry->second = trace_.groups.add({.size = std::ssize(ranks), .ranks = RankList(ranks)});
  return entry->second;
}

void CollectiveRecorder::set_evenly_spaced_ranks(GroupId id, std::int64_t first, std::int64_t stride) {
  ProcessGroup& members = trace_.groups[id];
  const auto is_sound = [](std::int64_t number) { return number >= 0 && number <= kMostListedRanks; };
  const std::int64_t size = members.size.value_or(0);
  if (!members.ranks.empty() || !is_sound(first) || !is_sound(stride) || !is_sound(size) ||
      !is_sound(listed_ranks_ + size))
    return;
  listed_ranks_ += size;
  members.ranks = RankList(first, stride, size);
}

void CollectiveRecorder::add_caller(Source source, const Caller& caller) {
  callers_.at(static_cast<std::size_t>(source)).push_back(caller);
}

void CollectiveRecorder::drop_clamped() {
  const auto clamped = [](const Caller& call) { return call.time.start <= 0; };
  for (std::vector<Caller>& calls : callers_) std::erase_if(calls, clamped);
  std::erase_if(on_host_, clamped);
}

void CollectiveRecorder::finish(const Arrivals<DeviceOpId>& device_ops) {
  add_kernels(device_ops);
  add_host_collectives();
  fill_group_sizes();
}

void CollectiveRecorder::add_kernels(const Arrivals<DeviceOpId>& device_ops) {
  std::map<DeviceOpId, const CollectiveCall*> described;
  for (const auto& [arrival, call] : of_ops_) {
    if (const auto op = device_ops.id_of(arrival)) described[*op] = &call;
  }
  auto next = described.begin();
  for (const DeviceOpId id : trace_.ops.ids()) {
    if (next != described.end() && next->first == id) {
      trace_.collectives.push_back({.time = trace_.ops[id].time, .op = id, .call = *(next++)->second});
    } else if (trace_.ops[id].kind == WorkKind::Comm) {
      trace_.collectives.push_back({.time = trace_.ops[id].time, .op = id});
    }
  }
  for (std::vector<Caller>& calls : callers_) fill_from_callers(trace_, std::move(calls));

  std::map<NameId, CollectiveKind> kinds;
  for (Collective& collective : trace_.collectives) {
    if (collective.call.kind != CollectiveKind::Unknown) continue;
    const auto [entry, is_new] = kinds.try_emplace(trace_.ops[*collective.op].name);
    if (is_new) entry->second = kind_of_collective_kernel(trace_.names[entry->first]);
    collective.call.kind = entry->second;
  }
}

void CollectiveRecorder::add_host_collectives() {
  if (on_host_.empty()) return;
  for (const Caller& call : on_host_) {
    if (const auto thread = find_thread(trace_, call.process, call.thread))
      trace_.collectives.push_back({.time = call.time, .thread = thread, .call = call.call});
  }
  std::ranges::stable_sort(trace_.collectives, {}, &Collective::time);
}

void CollectiveRecorder::fill_group_sizes() {
  for (const Collective& collective : trace_.collectives) {
    const CollectiveCall& call = collective.call;
    if (call.group && !trace_.groups[*call.group].size) trace_.groups[*call.group].size = call.group_size;
  }
  for (Collective& collective : trace_.collectives) {
    CollectiveCall& call = collective.call;
    if (call.group && !call.group_size) call.group_size = trace_.groups[*call.group].size;
  }
}

}  // namespace rlinsight
