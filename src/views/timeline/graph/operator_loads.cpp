#include "operator_loads.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "rlinsight/trace/launches.h"

namespace rlinsight {
namespace {

double elements_in(const Dims& dims) {
  double elements = dims.empty() ? 0 : 1;
  for (const std::int64_t extent : dims) elements *= static_cast<double>(std::max<std::int64_t>(extent, 0));
  return elements;
}

void add_elements(const Shape& shape, OperatorLoad& load) {
  const std::array sums{&load.first, &load.second, &load.third};
  for (std::size_t i = 0; i < std::min(sums.size(), shape.inputs.size()); ++i) {
    *sums.at(i) += elements_in(shape.inputs[i].dims);
    for (const Dims& tensor : shape.inputs[i].tensors) *sums.at(i) += elements_in(tensor);
  }
}

auto place_of_range(const HostRange& range) {
  return std::tuple(range.process, range.thread, range.time.start);
}

}  // namespace

OperatorLoads::OperatorLoads(const Trace& trace) : trace_(trace) {
  for (const RangeId id : trace.range_shapes.ids()) {
    if (trace.range_shapes[id]) operator_ranges_.push_back(id);
  }
  std::ranges::stable_sort(operator_ranges_, {},
                           [&](RangeId id) { return place_of_range(trace.ranges[id]); });
}

// Between an operator's start and its launch lie only a few of its own helpers, such as aten::empty.
OptionalId<RangeId> OperatorLoads::operator_range_of(DeviceOpId op) const {
  constexpr int kMostHelpers = 16;
  const HostOp* const launch = operator_ranges_.empty() ? nullptr : launch_of(trace_, op);
  if (launch == nullptr) return {};
  const HostThread& thread = trace_.threads[launch->thread];
  auto next = std::ranges::upper_bound(operator_ranges_,
                                       std::tuple(thread.process, thread.thread, launch->time.start), {},
                                       [&](RangeId id) { return place_of_range(trace_.ranges[id]); });
  for (int helpers = 0; helpers <= kMostHelpers && next != operator_ranges_.begin(); ++helpers) {
    const HostRange& range = trace_.ranges[*--next];
    if (range.process != thread.process || range.thread != thread.thread) break;
    if (range.time.contains(launch->time)) return *next;
  }
  return {};
}

OperatorLoads::Caller OperatorLoads::caller_of(DeviceOpId op) const {
  const auto own_shape =
      trace_.device_op_shapes.has(op) ? trace_.device_op_shapes[op] : OptionalId<ShapeId>();
  if (const auto caller = operator_of(trace_, op)) {
    const bool has_shape = trace_.host_op_shapes.has(*caller) && trace_.host_op_shapes[*caller];
    return {trace_.host_ops[*caller].name, trace_.host_ops[*caller].time,
            has_shape ? trace_.host_op_shapes[*caller] : own_shape};
  }
  // The range's name differs from call to call, so its kernel's stands in.
  const auto range = operator_range_of(op);
  return {trace_.ops[op].name, trace_.ops[op].time, range ? trace_.range_shapes[*range] : own_shape};
}

void OperatorLoads::add(DeviceOpId op, Nanos time) {
  if (trace_.ops[op].kind == WorkKind::Comm) return;
  const Caller caller = caller_of(op);
  if (loads_.size() <= caller.name) loads_.resize(trace_.names.size());
  OperatorLoad& load = loads_[caller.name];
  if (load.calls == 0) seen_.push_back(load.name = caller.name);
  load.time += time;
  if (std::exchange(latest_, caller.time) == caller.time && load.calls > 0) return;
  ++load.calls;
  if (caller.shape) add_elements(trace_.shapes[*caller.shape], load);
}

std::vector<OperatorLoad> OperatorLoads::take() {
  constexpr std::size_t kMostLoads = 32;
  std::vector<OperatorLoad> loads;
  loads.reserve(seen_.size());
  for (const NameId name : std::exchange(seen_, {})) loads.push_back(std::exchange(loads_[name], {}));
  std::ranges::stable_sort(loads, std::greater(), &OperatorLoad::time);
  return {loads.begin(), loads.begin() + static_cast<std::ptrdiff_t>(std::min(loads.size(), kMostLoads))};
}

}  // namespace rlinsight
