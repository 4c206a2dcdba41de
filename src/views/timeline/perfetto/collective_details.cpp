#include "collective_details.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace rlinsight::perfetto {
namespace {

constexpr std::int64_t kMostListedMembers = 16;  // every call repeats the list

void add_if_known(Details& details, std::string_view name, std::optional<std::int64_t> number) {
  if (number) details.arguments.emplace_back(name, *number);
}

void add_if_known(Details& details, std::string_view name, std::string_view text) {
  if (!text.empty()) details.arguments.emplace_back(name, text);
}

// As torch calls it; empty if unknown.
std::string_view dtype_word(DataType type) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float8",
       "float16", "bfloat16", "float32", "float64", "complex64", "complex128"});
  static_assert(kWords.size() == static_cast<std::size_t>(DataType::Complex128) + 1);
  return kWords.at(static_cast<std::size_t>(type));
}

void add_millis(Details& details, std::string_view name, Nanos time) {
  details.arguments.emplace_back(name, static_cast<double>(time) / kMillisecond);
}

}  // namespace

void place_calls(const Timeline& timeline, const Communication& communication,
                 std::vector<CapturePlace>& places) {
  for (std::size_t capture = 0; capture < std::min(places.size(), communication.call_of.size()); ++capture) {
    CapturePlace& place = places[capture];
    std::map<std::uint32_t, std::uint32_t> labels;  // by worker
    place.calls.reserve(communication.call_of[capture].size());
    for (const std::uint32_t number : communication.call_of[capture]) {
      if (number == Communication::kUnmatched) {
        place.calls.emplace_back();
        continue;
      }
      const MatchedCall& call = communication.matched[number];
      const auto [label, is_new] = labels.try_emplace(call.last, static_cast<std::uint32_t>(labels.size()));
      if (is_new) place.labels.push_back(timeline.workers[call.last].label);
      place.calls.push_back({call.transfer, number, call.members, label->second});
    }
  }
}

CollectiveDetails::CollectiveDetails(const CapturePlace& place, const Trace& trace)
    : place_(place), trace_(trace), ranks_(trace.groups.size()) {
  for (const GroupId id : trace.groups.ids()) {
    const RankList& ranks = trace.groups[id].ranks;
    if (ranks.size() <= kMostListedMembers) ranks_[id] = fmt::format("{}", fmt::join(ranks.all(), ", "));
  }
  for (const CollectiveId id : trace.collectives.ids()) {
    const Collective& one = trace.collectives[id];
    if (one.op) kernels_[*one.op] = id;
    if (one.thread) on_host_[{trace.threads[*one.thread].thread, one.time}] = id;
  }
}

void CollectiveDetails::describe_kernel(DeviceOpId op, Details& details) const {
  if (trace_.ops[op].kind != WorkKind::Comm) return;
  if (const auto found = kernels_.find(op); found != kernels_.end()) describe(found->second, details);
}

void CollectiveDetails::describe_on_host(std::int64_t thread, Interval time, Details& details) const {
  if (const auto found = on_host_.find({thread, time}); found != on_host_.end())
    describe(found->second, details);
}

void CollectiveDetails::describe(CollectiveId id, Details& details) const {
  const Collective& collective = trace_.collectives[id];
  describe_recorded(collective.call, details);
  if (index_of(id) >= place_.calls.size()) return;
  const CallPlace& call = place_.calls[index_of(id)];
  if (call.members < 2) return;
  details.arguments.emplace_back("call", std::int64_t{call.number});
  details.arguments.emplace_back("matched_ranks", std::int64_t{call.members});
  add_millis(details, "transfer_ms", call.transfer);
  add_millis(details, "wait_ms", std::max<Nanos>(0, collective.time.length() - call.transfer));
  add_if_known(details, "last", place_.labels[call.last]);
  details.shared_flows.push_back(call.number);
}

void CollectiveDetails::describe_recorded(const CollectiveCall& call, Details& details) const {
  if (call.kind != CollectiveKind::Unknown) add_if_known(details, "kind", collective_kind_name(call.kind));
  if (call.group) {
    add_if_known(details, "group", trace_.groups[*call.group].name);
    add_if_known(details, "group_description", trace_.groups[*call.group].description);
    add_if_known(details, "ranks", ranks_[*call.group]);
  }
  add_if_known(details, "group_size", call.group_size);
  add_if_known(details, "input_bytes", call.input_bytes);
  add_if_known(details, "output_bytes", call.output_bytes);
  add_if_known(details, "dtype", dtype_word(call.type));
  add_if_known(details, "sequence", call.sequence);
  add_if_known(details, "peer", call.peer);
  add_if_known(details, "peer_in_group", call.peer_in_group);
  if (call.transit) add_millis(details, "transit_ms", *call.transit);
}

}  // namespace rlinsight::perfetto
