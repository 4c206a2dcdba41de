#include "wait_recorder.h"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <utility>

#include "rlinsight/base/text.h"
#include "wait_calls.h"

namespace rlinsight {
namespace {

using DeviceRecord = WaitRecorder::DeviceRecord;

constexpr DeviceRecord kNoRecord;

struct WaitingCall {
  HostOpId op{};
  WaitCall kind = WaitCall::None;
  HostRecorder::LinkId link;
  const DeviceRecord* record = &kNoRecord;
  OptionalId<DeviceOpId> copy;
};

class StreamFinder {
 public:
  explicit StreamFinder(const Trace& trace) : trace_(trace) {
    constexpr std::string_view kPrefix = "stream ";
    for (const StreamId id : trace.streams.ids()) {
      const DeviceStream& stream = trace.streams[id];
      if (!stream.name.starts_with(kPrefix)) continue;
      if (const auto number = parse_integer(std::string_view(stream.name).substr(kPrefix.size())))
        ids_[{stream.process, *number}].push_back(id);
    }
  }

  // Without a device, a number must be that of only one stream.
  [[nodiscard]] std::optional<StreamRef> stream_of(const WaitingCall& call) const {
    if (!call.record->stream) return std::nullopt;
    StreamRef ref{*call.record->stream, call.record->device};
    const auto found = ids_.find({trace_.threads[trace_.host_ops[call.op].thread].process, ref.number});
    if (found == ids_.end()) return ref;
    for (const StreamId id : found->second) {
      const std::int64_t device = trace_.streams[id].device;
      if (ref.device ? ref.device == device : found->second.size() == 1)
        return StreamRef{ref.number, device, id};
    }
    return ref;
  }

 private:
  const Trace& trace_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<StreamId>> ids_;  // by process and number
};

// In order of their ids. The driver's call inside the runtime's, as cuStreamSynchronize inside
// cudaStreamSynchronize, is the same wait.
std::vector<WaitingCall> calls_that_wait(const Trace& trace) {
  std::vector<std::optional<WaitCall>> kinds(trace.names.size());
  const auto kind_of = [&](HostOpId id) {
    const HostOp& op = trace.host_ops[id];
    if (op.kind != HostOpKind::Runtime) return WaitCall::None;
    if (!kinds[op.name]) kinds[op.name] = wait_call_named(trace.names[op.name]);
    return *kinds[op.name];
  };
  const auto is_drivers = [&](HostOpId id) {
    const auto parent = trace.parents[id];
    return parent && kind_of(*parent) == kind_of(id) &&
           trace.host_ops[*parent].name != trace.host_ops[id].name;
  };
  std::vector<WaitingCall> calls;
  for (const HostOpId id : trace.host_ops.ids()) {
    if (kind_of(id) != WaitCall::None && !is_drivers(id)) calls.push_back({id, kind_of(id)});
  }
  return calls;
}

// Finds the call of a host op without a search, since every link is asked.
class WaitingCallIndex {
 public:
  WaitingCallIndex(std::vector<WaitingCall>& calls, std::size_t host_ops)
      : calls_(calls), words_(host_ops / 64 + 1) {
    for (std::size_t index = calls.size(); index-- > 0;) {
      Word& word = words_[index_of(calls[index].op) / 64];
      word = {word.bits | bit_of(calls[index].op), index};
    }
  }

  [[nodiscard]] WaitingCall* find(HostOpId op) const {
    const Word word = words_[index_of(op) / 64];
    if ((word.bits & bit_of(op)) == 0) return nullptr;
    return &calls_[word.first_call + static_cast<std::size_t>(std::popcount(word.bits & (bit_of(op) - 1)))];
  }

 private:
  // Of 64 host ops.
  struct Word {
    std::uint64_t bits = 0;
    std::size_t first_call = 0;
  };

  static std::uint64_t bit_of(HostOpId op) { return std::uint64_t{1} << (index_of(op) % 64); }

  std::span<WaitingCall> calls_;
  std::vector<Word> words_;
};

void find_copies(const Trace& trace, std::vector<WaitingCall>& calls) {
  const WaitingCallIndex index(calls, trace.host_ops.size());
  for (const DeviceOpId id : trace.ops.ids()) {
    if (trace.ops[id].kind != WorkKind::Copy || !trace.launches[id]) continue;
    WaitingCall* const call = index.find(*trace.launches[id]);
    if (call == nullptr || call->kind != WaitCall::SyncCopy) continue;
    const std::string& name = trace.names[trace.ops[id].name];
    // CUDA returns at once from a copy between devices. hipMemcpyWithStream blocks for any copy.
    const bool is_cuda = trace.names[trace.host_ops[call->op].name].starts_with("cu");
    if (is_cuda && (contains(name, "DtoD") || contains(name, "PtoP"))) call->kind = WaitCall::None;
    call->copy = id;
  }
}

std::optional<HostWaitKind> host_wait_kind(WaitCall call) {
  if (call == WaitCall::SyncDevice) return HostWaitKind::Device;
  if (call == WaitCall::SyncStream) return HostWaitKind::Stream;
  if (call == WaitCall::SyncEvent) return HostWaitKind::Event;
  if (call == WaitCall::SyncCopy) return HostWaitKind::Copy;
  return std::nullopt;
}

void add_waits(Trace& trace, const std::vector<WaitingCall>& calls) {
  const StreamFinder streams(trace);
  boost::unordered_flat_map<std::int64_t, EventRecordId> events;  // by link
  for (const WaitingCall& call : calls) {
    if (call.kind != WaitCall::RecordEvent) continue;
    const auto reached = call.record->time ? std::optional(call.record->time->end) : std::nullopt;
    const EventRecordId id = trace.event_records.add({call.op, streams.stream_of(call), reached});
    if (call.link) events.emplace(*call.link, id);
  }
  for (const WaitingCall& call : calls) {
    const auto found = call.record->event ? events.find(*call.record->event) : events.end();
    const auto event = found == events.end() ? OptionalId<EventRecordId>() : found->second;
    if (call.kind == WaitCall::StreamWaitEvent) {
      trace.stream_waits.push_back({call.op, streams.stream_of(call), event});
    } else if (const auto kind = host_wait_kind(call.kind)) {
      const auto stream = kind == HostWaitKind::Stream ? streams.stream_of(call) : std::nullopt;
      trace.host_waits.push_back({call.op, *kind, call.record->device, stream, event, call.copy});
    }
  }
}

}  // namespace

void WaitRecorder::finish(const HostRecorder& host, const Arrivals<HostOpId>& host_ops) {
  std::vector<WaitingCall> calls = calls_that_wait(trace_);
  std::vector<WaitingCall> pageable_copies;
  std::optional<std::int64_t> previous_link;
  const WaitingCallIndex index(calls, trace_.host_ops.size());
  const bool has_pageable_copies =
      std::ranges::any_of(records_, [](const auto& one) { return one.second.copies_to_pageable; });
  for (const auto& [link, arrival] : host.links()) {
    const bool is_launch = std::exchange(previous_link, link) != link;
    const HostOpId op = *host_ops.id_of(arrival);
    WaitingCall* const call = index.find(op);
    if (call == nullptr && !(is_launch && has_pageable_copies)) continue;
    const auto record = records_.find(link);
    if (call != nullptr) {
      call->link = link;
      if (record != records_.end()) call->record = &record->second;
    } else if (is_launch && record != records_.end() && record->second.copies_to_pageable) {
      pageable_copies.push_back({op, WaitCall::SyncCopy});
    }
  }
  std::ranges::sort(pageable_copies, {}, &WaitingCall::op);
  const auto added = calls.insert(calls.end(), pageable_copies.begin(), pageable_copies.end());
  std::ranges::inplace_merge(calls, added, {}, &WaitingCall::op);
  find_copies(trace_, calls);
  add_waits(trace_, calls);
}

}  // namespace rlinsight
