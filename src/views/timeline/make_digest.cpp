#include "make_digest.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "detail_packer.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/activity.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight {
namespace {

// Group 0 is all of the capture's devices. When several processes did work, each has a group of its own.
class ActivityGroups {
 public:
  explicit ActivityGroups(const Trace& trace) {
    groups_.push_back(activity_of(trace, [](const DeviceStream&) { return true; }));
    for (const DeviceStream& stream : trace.streams) by_process_[stream.process] = 0;
    if (by_process_.size() == 1) by_process_.clear();
    for (auto& entry : by_process_) {
      entry.second = static_cast<std::uint32_t>(groups_.size());
      groups_.push_back(
          activity_of(trace, [&](const DeviceStream& stream) { return stream.process == entry.first; }));
    }
  }

  [[nodiscard]] std::uint32_t of(std::int64_t process) const {
    const auto found = by_process_.find(process);
    return found == by_process_.end() ? 0 : found->second;
  }
  [[nodiscard]] const std::vector<Activity>& all() const { return groups_; }

 private:
  std::vector<Activity> groups_;
  std::map<std::int64_t, std::uint32_t> by_process_;
};

std::vector<DeviceRow> device_rows(const Trace& trace, const Activity& everything) {
  std::set<std::int64_t> devices;
  for (const DeviceStream& stream : trace.streams) devices.insert(stream.device);
  for (const VendorActivity& vendor : trace.vendor) devices.insert(vendor.device);
  std::vector<DeviceRow> rows;
  for (const std::int64_t device : devices) {
    const auto on_device = [device](const DeviceStream& stream) { return stream.device == device; };
    const DeviceFigures figures =
        devices.size() == 1 ? everything.figures() : activity_of(trace, on_device).figures();
    if (figures.window > 0) rows.push_back({device, figures});
  }
  return rows;
}

// The kernels and copies that start in the span, by name. `totals` is scratch space, by NameId.
std::vector<KernelTotal> kernels_in(const Trace& trace, const ActivityGroups& groups, const Span& span,
                                    std::vector<KernelTotal>& totals) {
  std::vector<NameId> seen;
  auto op = std::ranges::lower_bound(trace.ops, span.time.start, {},
                                     [](const DeviceOp& one) { return one.time.start; });
  for (; op != trace.ops.end() && op->time.start < span.time.end; ++op) {
    if (span.activity_group != 0 && groups.of(trace.streams[op->stream].process) != span.activity_group)
      continue;
    KernelTotal& total = totals[op->name];
    if (total.calls == 0) seen.push_back(op->name);
    total = {op->name, op->kind, total.calls + 1,
             total.total + std::min(op->time.end, span.time.end) - op->time.start};
  }
  std::vector<KernelTotal> kernels;
  kernels.reserve(seen.size());
  for (const NameId name : seen) kernels.push_back(std::exchange(totals[name], {}));
  return kernels;
}

// A send, receive or broadcast can end long before its partners do.
std::vector<Nanos> ends_of_collectives(const Trace& trace, std::uint32_t group,
                                       const ActivityGroups& groups) {
  std::vector<std::optional<bool>> ends_together(trace.names.size());
  std::vector<Nanos> ends;
  for (const DeviceOp& op : trace.ops) {
    if (op.kind != WorkKind::Comm || (group != 0 && groups.of(trace.streams[op.stream].process) != group))
      continue;
    std::optional<bool>& together = ends_together[op.name];
    if (!together) {
      const std::string name = lowercase(trace.names[op.name]);
      together = !contains(name, "send") && !contains(name, "receive") && !contains(name, "broadcast");
    }
    if (*together) ends.push_back(op.time.end);
  }
  std::ranges::sort(ends);
  return ends;
}

void sample_collectives(const std::vector<Nanos>& ends, Span& span) {
  constexpr std::size_t kSamples = 16;
  const std::span inside(std::ranges::upper_bound(ends, span.time.start),
                         std::ranges::upper_bound(ends, span.time.end));
  span.collectives = inside.size();
  const std::size_t samples = std::min(kSamples, inside.size());
  for (std::size_t i = 0; i < samples; ++i)
    span.collective_ends.push_back(inside[i * inside.size() / samples] - span.time.start);
}

std::vector<Span> spans_of(const Trace& trace, const StageTable& stages, const ActivityGroups& groups,
                           std::size_t slice_budget) {
  std::vector<Span> spans;
  for (const HostRange& range : span_ranges(trace, stages)) {
    spans.push_back({.role = trace.names[range.name],
                     .time = range.time,
                     .thread = range.thread,
                     .process = groups.of(range.process) == 0 ? std::nullopt : std::optional(range.process),
                     .domain = trace.names[range.domain],
                     .activity_group = groups.of(range.process)});
  }
  if (spans.empty()) {
    spans.push_back(
        {.role = trace.role, .time = trace.extent.interval(), .thread = trace.origin.pid.value_or(0)});
  }

  const std::size_t slices = std::clamp<std::size_t>(slice_budget / spans.size(), 16, 2048);
  std::vector<KernelTotal> scratch(trace.names.size());
  std::vector<std::vector<Nanos>> collective_ends(groups.all().size());
  for (std::uint32_t group = 0; group < collective_ends.size(); ++group)
    collective_ends[group] = ends_of_collectives(trace, group, groups);
  for (Span& span : spans) {
    const Activity& activity = groups.all()[span.activity_group];
    span.has_device_data = !activity.window.empty();
    if (!span.has_device_data) continue;
    span.figures = activity.figures_within(span.time);
    span.activity = activity.shares_within(span.time, slices);
    span.kernels = kernels_in(trace, groups, span, scratch);
    sample_collectives(collective_ends[span.activity_group], span);
  }
  return spans;
}

// Keeps only the names that the digest mentions.
void adopt_names(Digest& digest, const std::vector<std::string>& names) {
  std::vector<std::optional<NameId>> renamed(names.size());
  for_each_name(digest, [&](NameId& name) {
    std::optional<NameId>& local = renamed[name];
    if (!local) {
      local = static_cast<NameId>(digest.names.size());
      digest.names.push_back(names[name]);
    }
    name = *local;
  });
}

// verl gives its driver no rank, and only the driver times whole stages under short names.
bool looks_like_driver(const Trace& trace, const StageTable& stages) {
  if (trace.origin.rank || trace.origin.replica) return false;
  return std::ranges::any_of(trace.ranges, [&](const HostRange& range) {
    const std::string& name = trace.names[range.name];
    return range.always_span &&
           (name == kStepRole || (!stages.is_known(name) && stages.stage_of(name) != name));
  });
}

}  // namespace

Digest make_digest(const Trace& trace, const StageTable& stages, DigestBudget budget) {
  const ActivityGroups groups(trace);
  Digest digest{.spans = spans_of(trace, stages, groups, budget.activity_slices),
                .clock = trace.clock,
                .base = trace.base,
                .identity = trace.identity,
                .is_driver = looks_like_driver(trace, stages)};
  digest.capture.origin = trace.origin;
  digest.capture.has_wall_clock = trace.clock == Clock::Wall;
  digest.capture.devices = device_rows(trace, groups.all().front());
  digest.capture.detail = pack_detail(trace, groups.all(), budget.detail_bytes);
  adopt_names(digest, trace.names);
  return digest;
}

}  // namespace rlinsight
