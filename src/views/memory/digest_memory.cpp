// Measures one capture: its peak, who holds it, and its stages' peaks. The budget is applied last.
#include <algorithm>

#include "digest.h"
#include "holders.h"
#include "ledger.h"
#include "levels.h"
#include "problems.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace device_memory {
namespace {

template <typename Row, typename Order>
void sort_unless_sorted(std::vector<Row>& rows, const Order& order) {
  if (!std::ranges::is_sorted(rows, {}, order)) std::ranges::stable_sort(rows, {}, order);
}

void add_times(const DeviceMemory& memory, Extent& extent) {
  const auto add = [&extent](Nanos time) {
    if (time != kBeforeCapture && time != kNeverFreed) extent.add({time, time});
  };
  for (const MemoryLevel& level : memory.levels) add(level.time);
  for (const Refusal& refusal : memory.out_of_memory) add(refusal.time);
  for (const Allocation& block : memory.allocations) {
    add(block.start);
    add(block.end);
    // A block from before the capture must be live for some time, so the capture starts at least 1 ns before
    // its free.
    if (block.start == kBeforeCapture && block.end != kNeverFreed && block.end > 0) add(block.end - 1);
  }
}

// What was allocated when the capture began. A level is recorded after its event: if the first event
// allocates 2 MiB and the first level is 10 MiB, it was 8 MiB.
std::int64_t level_before(const MemoryCapture& capture) {
  const MemoryLevel& first = capture.levels.front();
  for (const Allocation& block : capture.allocations) {
    if (block.start > first.time) break;
    if (block.start == first.time) return std::max<std::int64_t>(first.allocated - block.size, 0);
    if (block.start == kBeforeCapture && block.end == first.time) return first.allocated + block.size;
  }
  return first.allocated;
}

void finish_curve(MemoryCapture& capture) {
  std::vector<MemoryLevel>& levels = capture.levels;
  capture.held_before = level_before(capture);
  const MemoryLevel opening{capture.time.start, capture.held_before, levels.front().reserved};
  const auto repeats = std::ranges::unique(
      levels, {}, [](const MemoryLevel& one) { return std::pair(one.allocated, one.reserved); });
  levels.erase(repeats.begin(), repeats.end());
  if (opening.allocated == levels.front().allocated) {
    levels.front() = opening;
  } else {
    levels.insert(levels.begin(), opening);
  }

  const MemoryLevel& peak = *std::ranges::max_element(levels, {}, &MemoryLevel::allocated);
  capture.peak_allocated = peak.allocated;
  capture.peak_time = peak.time;
  capture.reserved_at_peak = peak.reserved;
  capture.held_after = levels.back().allocated;
  const std::int64_t reserved = std::ranges::max_element(levels, {}, &MemoryLevel::reserved)->reserved;
  if (reserved > 0) capture.peak_reserved = reserved;
}

// Keeps the `most` largest blocks. Where many have the size at the cut-off, those kept are evenly spread over
// time.
void keep_largest(MemoryCapture& capture, std::size_t most) {
  std::vector<Allocation>& blocks = capture.allocations;
  if (blocks.size() <= most) return;
  std::vector<std::int64_t> sizes(blocks.size());
  std::ranges::transform(blocks, sizes.begin(), &Allocation::size);
  const auto first_omitted = sizes.begin() + static_cast<std::ptrdiff_t>(most);
  std::ranges::nth_element(sizes, first_omitted, std::greater());
  const std::int64_t limit = *first_omitted;
  const auto ties = std::ranges::count(sizes, limit);
  const auto room = std::count(sizes.begin(), first_omitted, limit);

  std::vector<Allocation> kept;
  kept.reserve(most);
  std::int64_t credit = 0;
  for (const Allocation& block : blocks) {
    if (block.size == limit) credit += room;
    if (block.size < limit || (block.size == limit && credit < ties)) continue;
    if (block.size == limit) credit -= ties;
    kept.push_back(block);
  }
  capture.omitted.allocations = blocks.size() - kept.size();
  capture.omitted.largest = limit;
  blocks = std::move(kept);
}

bool reports(const MemoryTrace& trace, const Problem& problem) {
  return std::ranges::any_of(trace.diagnostics,
                             [&](const Diagnostic& one) { return one.code == problem.code; });
}

// Whether the recording stops in the middle of the work: the file is cut, or is a snapshot of no step that
// was taken because a request was refused.
bool stops_early(const MemoryCapture& capture, const MemoryTrace& trace) {
  return reports(trace, problems::kCutFile) ||
         (capture.format == "snapshot" && !trace.stages.origin.step && !capture.out_of_memory.empty() &&
          capture.out_of_memory.back().time >= capture.levels.back().time);
}

void measure_spans(MemoryCapture& capture, const std::vector<HostSpan>& spans, bool stopped_early) {
  // A peak without a time is in none of several spans.
  const Nanos latest = capture.peak_is_untimed && spans.size() > 1 ? capture.peak_time - 1 : kNeverFreed;
  for (const HostSpan& span : spans) {
    MemorySpan& own = capture.spans.emplace_back(
        measure_span(capture.levels, {std::min(span.time.start, latest), std::min(span.time.end, latest)}));
    own.time = span.time;
    own.is_cut_short = stopped_early && span.time.end >= capture.levels.back().time;
  }
}

MemoryCapture measure_device(DeviceMemory memory, const MemoryTrace& trace, Interval time) {
  MemoryCapture capture{.file = trace.file,
                        .format = trace.format,
                        .device_type = std::move(memory.type),
                        .device = memory.device,
                        .incomplete = any_loss(trace.diagnostics),
                        .time = time,
                        .levels = std::move(memory.levels),
                        .peak_is_untimed = memory.peak_is_untimed,
                        .capacity = memory.capacity,
                        .out_of_memory = std::move(memory.out_of_memory),
                        .names = trace.names,
                        .stacks = trace.stacks,
                        .allocations = std::move(memory.allocations)};
  capture.peak_is_lower_bound = capture.levels.empty() ||
                                (capture.format == "snapshot" && trace.history_ends.empty()) ||
                                reports(trace, problems::kCutFile) || reports(trace, problems::kPartialTable);
  sort_unless_sorted(capture.out_of_memory, &Refusal::time);
  sort_unless_sorted(capture.allocations, &Allocation::start);
  sort_unless_sorted(capture.levels, &MemoryLevel::time);
  if (capture.levels.empty()) capture.levels = levels_of(capture.allocations);
  capture.allocation_count = capture.allocations.size();
  finish_curve(capture);
  for (Refusal& refusal : capture.out_of_memory) {
    if (!refusal.level) refusal.level = level_at(capture.levels, refusal.time);
  }
  find_holders(capture);
  return capture;
}

}  // namespace
}  // namespace device_memory

MemoryDigest digest_memory(MemoryTrace trace, const StageTable& stages, std::size_t budget) {
  using namespace device_memory;
  MemoryDigest digest{.origin = trace.stages.origin,
                      .role = valid_utf8(trace.stages.role),
                      .history_ends = trace.history_ends,
                      .diagnostics = trace.diagnostics};
  if (trace.devices.empty()) return digest;
  if (std::ranges::any_of(trace.devices, [](const DeviceMemory& one) { return one.levels.empty(); })) {
    digest.diagnostics.push_back(
        diagnose(problems::kNoMemoryTotals, trace.file,
                 "it has no totals, so the curve adds up only the blocks that it lists"));
  }

  Extent extent;
  for (const DeviceMemory& memory : trace.devices) add_times(memory, extent);
  extent.add({extent.interval().start, extent.interval().start + kMicrosecond});
  sort_events(trace.stages);
  trace.stages.extent = extent;
  digest.spans = host_spans(trace.stages, stages);
  for (HostSpan& span : digest.spans) {
    span.role = valid_utf8(span.role);
    extent.add(span.time);
  }

  const std::size_t share = budget / trace.devices.size();
  for (DeviceMemory& memory : trace.devices) {
    MemoryCapture capture = measure_device(std::move(memory), trace, extent.interval());
    measure_spans(capture, digest.spans, stops_early(capture, trace));
    capture.ledger = ledger_of(capture);
    keep_largest(capture, share);
    capture.omitted.levels = fold_levels(capture.levels, 2 * share);
    if (capture.levels.capacity() > 2 * capture.levels.size()) capture.levels.shrink_to_fit();
    digest.devices.push_back(std::move(capture));
  }
  return digest;
}

}  // namespace rlinsight
