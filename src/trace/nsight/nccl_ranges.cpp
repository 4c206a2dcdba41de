#include "nccl_ranges.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "../collective_kinds.h"

namespace rlinsight {
namespace {

// What the calls have in common, with the sum of their sizes if all have one.
CollectiveCall batch_of(const std::vector<CollectiveCall>& calls) {
  CollectiveCall batch = calls.front();
  const auto add = [](std::optional<std::int64_t>& sum, std::optional<std::int64_t> bytes) {
    if (bytes) sum = std::min(sum.value_or(0) + *bytes, std::int64_t{1} << 61);
  };
  for (const CollectiveCall& call : std::span(calls).subspan(1)) {
    if (call.kind != batch.kind) {
      const bool both = is_point_to_point(call.kind) && is_point_to_point(batch.kind);
      batch.kind = both ? CollectiveKind::SendReceive : CollectiveKind::Unknown;
    }
    if (call.group != batch.group) batch.group = {};
    if (call.peer_in_group != batch.peer_in_group || !batch.group) batch.peer_in_group.reset();
    add(batch.input_bytes, call.input_bytes);
    add(batch.output_bytes, call.output_bytes);
  }
  const auto has_size = [](const CollectiveCall& call) { return call.input_bytes || call.output_bytes; };
  if (!std::ranges::all_of(calls, has_size)) batch.input_bytes = batch.output_bytes = std::nullopt;
  return batch;
}

}  // namespace

CollectiveCall NcclRanges::call_in(std::string_view name, std::string_view payload) {
  const auto count = [&](std::string_view field, std::size_t bytes) -> std::optional<std::int64_t> {
    const auto number = payloads_.field(payload, field, bytes);
    const std::uint64_t limit = std::uint64_t{1} << (bytes == 4 ? 31U : 56U);
    return number && *number < limit ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
  };
  CollectiveCall call{.kind = kind_of_call(name), .peer_in_group = count("Peer rank", 4)};
  set_size_per_rank(call, count("Message size [bytes]", 8));
  if (const auto id = payloads_.field(payload, "NCCL communicator ID", 8); id > 0U) {
    call.group = collectives_.group(fmt::format("{:#x}", *id));
    // Only the calls that create or destroy a communicator have its size.
    if (const auto size = count("No. of ranks", 4); size > 0) collectives_[*call.group].size = size;
  }
  return call;
}

void NcclRanges::add(const HostRange& range, std::string_view name, std::string_view payload) {
  if (!name.starts_with("nccl")) return;
  CollectiveRecorder::HostCall host{range.process, range.thread, range.time};
  if (name.starts_with("nccl:")) {
    host.call.kind = kind_of_call(name.substr(0, name.find_first_of(", ")));
    collectives_.add_caller(CollectiveRecorder::Source::Annotation, host);
  } else if (name == "ncclGroupStart" || name == "ncclGroupEnd") {
    calls_.push_back({host, name == "ncclGroupStart" ? Role::GroupStart : Role::GroupEnd});
  } else {
    host.call = call_in(name, payload);
    if (host.call.kind != CollectiveKind::Unknown) calls_.push_back({host});
  }
}

// A call by itself launches its kernel at once. Those between ncclGroupStart and ncclGroupEnd are launched
// together, in the outermost ncclGroupEnd.
void NcclRanges::finish() {
  const auto thread_of = [](const LibraryCall& call) {
    return std::pair(call.host.process, call.host.thread);
  };
  std::ranges::stable_sort(
      calls_, {}, [&](const LibraryCall& call) { return std::pair(thread_of(call), call.host.time.start); });
  std::optional<std::pair<std::int64_t, std::int64_t>> thread;
  std::size_t depth = 0;
  std::vector<CollectiveCall> batch;
  for (LibraryCall& call : calls_) {
    if (std::exchange(thread, thread_of(call)) != thread_of(call)) depth = 0;
    if (depth == 0) batch.clear();
    if (call.role == Role::GroupStart) {
      ++depth;
    } else if (call.role == Role::Call && depth > 0) {
      batch.push_back(call.host.call);
    } else if (call.role == Role::Call) {
      collectives_.add_caller(CollectiveRecorder::Source::Library, call.host);
    } else if (depth > 0) {
      --depth;
      if (depth > 0 || batch.empty()) continue;
      call.host.call = batch_of(batch);
      call.host.is_batch = batch.size() > 1;
      collectives_.add_caller(CollectiveRecorder::Source::Library, call.host);
    }
  }
}

}  // namespace rlinsight
