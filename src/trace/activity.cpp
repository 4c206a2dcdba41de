#include "rlinsight/trace/activity.h"

#include <algorithm>
#include <array>
#include <utility>

namespace rlinsight {

namespace {

// The length of the parts within the slice. Those that end in it are dropped, so slices must come in order.
Nanos take_until(std::span<const Interval>& parts, Interval slice) {
  Nanos length = 0;
  for (; !parts.empty() && parts.front().start < slice.end; parts = parts.subspan(1)) {
    length += parts.front().clipped_to(slice).length();
    if (parts.front().end > slice.end) break;
  }
  return length;
}

// As std::lround, which is a slow call.
long rounded_share(Nanos part, Nanos whole) {
  const double share = 255 * static_cast<double>(part) / static_cast<double>(whole);
  const auto below = static_cast<long>(share);
  return below + (share - static_cast<double>(below) >= 0.5 ? 1 : 0);
}

}  // namespace

Activity activity_of(const Trace& trace, const StreamChoice& chosen) {
  Activity activity;
  for (const VendorActivity& vendor : trace.vendor) {
    if (!chosen({0, vendor.device})) continue;
    // The first device's intervals are shared with the trace, and most captures have no second.
    const bool is_first = activity.window.empty();
    activity.compute = is_first ? vendor.compute : activity.compute.united(vendor.compute);
    activity.comm = is_first ? vendor.comm : activity.comm.united(vendor.comm);
    activity.window.add(vendor.window.interval());
  }
  const bool vendor_decides = !activity.window.empty();

  std::array<std::vector<Interval>, 3> by_kind;
  auto& [compute, comm, copy] = by_kind;
  IdTable<StreamId, char> stream_is_chosen(trace.streams.size());
  std::ranges::transform(trace.streams, stream_is_chosen.begin(), chosen);
  const auto counts = [&](const DeviceOp& op) {
    return stream_is_chosen[op.stream] != 0 && (!vendor_decides || op.kind == WorkKind::Copy);
  };
  // A vector that grew by itself would for a moment need twice the memory.
  if (!vendor_decides) compute.reserve(static_cast<std::size_t>(std::ranges::count_if(trace.ops, counts)));
  for (const DeviceOp& op : trace.ops) {
    if (!counts(op)) continue;
    by_kind[static_cast<std::size_t>(op.kind)].push_back(op.time);
    if (!vendor_decides) activity.window.add(op.time);
  }

  if (!vendor_decides) {
    activity.compute = IntervalSet(std::move(compute));
    activity.comm = IntervalSet(std::move(comm));
  }
  activity.copy = IntervalSet(std::move(copy));
  activity.exposed_comm = activity.comm.without(activity.compute);
  activity.exposed_copy = activity.copy.without(activity.compute).without(activity.comm);
  return activity;
}

DeviceFigures& DeviceFigures::operator+=(const DeviceFigures& more) {
  return *this = {window + more.window,
                  busy + more.busy,
                  compute + more.compute,
                  comm + more.comm,
                  exposed_comm + more.exposed_comm,
                  copy + more.copy};
}

DeviceFigures DeviceFigures::divided(std::size_t by) const {
  const auto count = static_cast<Nanos>(std::max<std::size_t>(by, 1));
  return {window / count, busy / count, compute / count, comm / count, exposed_comm / count, copy / count};
}

DeviceFigures Activity::figures() const {
  return {.window = window.interval().length(),
          .busy = compute.length() + exposed_comm.length() + exposed_copy.length(),
          .compute = compute.length(),
          .comm = comm.length(),
          .exposed_comm = exposed_comm.length(),
          .copy = copy.length()};
}

DeviceFigures Activity::figures_within(Interval range) const {
  DeviceFigures inside{.compute = compute.length_within(range),
                       .comm = comm.length_within(range),
                       .exposed_comm = exposed_comm.length_within(range),
                       .copy = copy.length_within(range)};
  inside.busy = inside.compute + inside.exposed_comm + exposed_copy.length_within(range);
  Extent work;
  for (const IntervalSet* kind : {&compute, &comm, &copy}) {
    if (const Interval extent = kind->extent_within(range); extent.length() > 0) work.add(extent);
  }
  inside.window = range.contains(window.interval()) ? window.interval().length() : work.interval().length();
  return inside;
}

std::vector<ActivityShare> Activity::shares_within(Interval range, std::size_t slices) const {
  slices = std::min(slices, static_cast<std::size_t>(range.length()));
  std::vector<ActivityShare> shares(slices);
  std::array kinds{compute.parts_within(range), exposed_comm.parts_within(range),
                   exposed_copy.parts_within(range)};
  const auto count = static_cast<Nanos>(std::max<std::size_t>(slices, 1));
  const Nanos shortest = range.length() / count;
  const Nanos remainder = range.length() % count;
  Nanos carried = 0;
  Interval slice{range.start, range.start};
  for (ActivityShare& share : shares) {
    carried += remainder;
    slice = {slice.end, slice.end + shortest + (carried >= count ? 1 : 0)};
    if (carried >= count) carried -= count;
    // Rounding the running sum keeps the three shares from adding up to more than the whole.
    Nanos covered = 0;
    long rounded = 0;
    const auto share_of = [&](std::size_t kind) {
      const Nanos length = take_until(kinds[kind], slice);
      const long earlier = rounded;
      covered += length;
      if (length > 0) rounded = rounded_share(covered, slice.length());
      return static_cast<std::uint8_t>(rounded - earlier);
    };
    share = {share_of(0), share_of(1), share_of(2)};
  }
  return shares;
}

std::vector<Interval> Activity::bursts_within(Interval range, Nanos pause) const {
  // Lengthened by the pause, the parts of a burst overlap.
  std::vector<Interval> stretched;
  for (const IntervalSet* kind : {&compute, &comm, &copy}) {
    const std::size_t first = stretched.size();
    for (const Interval whole : kind->parts_within(range)) {
      const Interval part = whole.clipped_to(range);
      if (stretched.size() == first || part.start > stretched.back().end) stretched.push_back(part);
      stretched.back().end = part.end + pause;
    }
  }
  std::vector<Interval> bursts = IntervalSet(std::move(stretched)).parts();
  for (Interval& burst : bursts) burst.end -= pause;
  return bursts;
}

}  // namespace rlinsight
