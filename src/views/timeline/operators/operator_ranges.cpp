#include <algorithm>
#include <tuple>

#include "callers.h"
#include "rlinsight/base/search_near.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// emit_nvtx numbers the job's own annotations too, but those have neither a namespace nor a place in
// autograd's sequence.
bool names_operator(std::string_view range) {
  if (range.starts_with("aten::") || contains(range, ", seq = ")) return true;
  const std::size_t numbers = std::min(range.find(", op_id = "), range.find(", sizes = "));
  return numbers != std::string_view::npos &&
         (contains(range.substr(0, numbers), "::") || range.starts_with("record_param_comms"));
}

auto place_of_range(const HostRange& range) {
  return std::tuple(range.process, range.thread, range.time.start);
}

bool share_thread(const HostRange& range, std::int64_t process, std::int64_t thread) {
  return range.process == process && range.thread == thread;
}

}  // namespace

OperatorRanges::OperatorRanges(const Trace& trace) : trace_(trace) {
  for (const RangeId id : trace.ranges.ids()) {
    if (!trace.ranges[id].always_span && names_operator(trace.names[trace.ranges[id].name]))
      ranges_.push_back({id});
  }
  std::ranges::stable_sort(ranges_, {},
                           [&](const Nested& one) { return place_of_range(trace.ranges[one.id]); });
  std::vector<std::uint32_t> open;
  for (std::uint32_t index = 0; index < ranges_.size(); ++index) {
    const HostRange& range = trace.ranges[ranges_[index].id];
    while (!open.empty()) {
      const HostRange& outer = trace.ranges[ranges_[open.back()].id];
      if (share_thread(outer, range.process, range.thread) && outer.time.contains(range.time)) break;
      open.pop_back();
    }
    if (!open.empty()) ranges_[index].parent = open.back();
    open.push_back(index);
  }
}

OptionalId<RangeId> OperatorRanges::around(const HostOp& call) {
  const HostThread& thread = trace_.threads[call.thread];
  const std::tuple place(thread.process, thread.thread, call.time.start);
  latest_ = partition_point_near(
      ranges_, latest_, [&](const Nested& one) { return place_of_range(trace_.ranges[one.id]) <= place; });
  if (latest_ == 0) return {};
  // No real operators nest deeper, and a damaged file must not make this quadratic.
  constexpr int kDeepest = 64;
  const Nested* nested = &ranges_[latest_ - 1];
  for (int depth = 0; depth < kDeepest; ++depth) {
    const HostRange& range = trace_.ranges[nested->id];
    if (share_thread(range, thread.process, thread.thread) && range.time.contains(call.time))
      return nested->id;
    if (!nested->parent) break;
    nested = &ranges_[*nested->parent];
  }
  return {};
}

}  // namespace rlinsight
