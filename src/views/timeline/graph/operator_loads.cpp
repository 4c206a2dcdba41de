#include "operator_loads.h"

#include <algorithm>
#include <array>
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

}  // namespace

void OperatorLoads::add(DeviceOpId op, Nanos time) {
  if (trace_.ops[op].kind == WorkKind::Comm) return;
  const OptionalId<HostOpId> caller = operator_of(trace_, op);
  const NameId name = caller ? trace_.host_ops[*caller].name : trace_.ops[op].name;
  if (loads_.size() <= name) loads_.resize(trace_.names.size());
  OperatorLoad& load = loads_[name];
  if (load.calls == 0) seen_.push_back(load.name = name);
  load.time += time;
  if (caller && caller == latest_ && load.calls > 0) return;
  latest_ = caller;
  ++load.calls;
  OptionalId<ShapeId> shape;
  if (trace_.device_op_shapes.has(op)) shape = trace_.device_op_shapes[op];
  if (caller && trace_.host_op_shapes.has(*caller) && trace_.host_op_shapes[*caller])
    shape = trace_.host_op_shapes[*caller];
  if (shape) add_elements(trace_.shapes[*shape], load);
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
