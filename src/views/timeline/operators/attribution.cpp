#include "attribution.h"

#include <algorithm>

#include "../idle/frames.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/launches.h"

namespace rlinsight {
namespace {

template <typename Id>
OptionalId<ShapeId> shape_if_any(const IdTable<Id, OptionalId<ShapeId>>& shapes, Id id) {
  return shapes.has(id) ? shapes[id] : OptionalId<ShapeId>();
}

// Then a link limits it, and not the device's memory. Ascend does not say where a copy goes.
bool leaves_device(std::string_view copy) {
  return !contains(copy, "DtoD") && !contains(lowercase(copy), "memset");
}

// A kernel that could serve any operator takes its operator's class, and so does a product within a larger
// whole.
OpClass combined_class(OpClass of_kernel, OpClass of_operator) {
  using enum OpClass;
  const bool is_generic = of_kernel == Elementwise || of_kernel == Copy || of_kernel == Other;
  const bool is_part = of_kernel == Matmul && (of_operator == Moe || of_operator == Attention);
  return (is_generic || is_part) && of_operator != Other ? of_operator : of_kernel;
}

}  // namespace

Attribution::Attribution(const Trace& trace, const KernelTable& kernels)
    : trace_(trace),
      kernels_(kernels),
      passes_(trace),
      ranges_(trace),
      modules_(modules_of(trace, made_names_)),
      has_operators_(!ranges_.empty() ||
                     std::ranges::any_of(trace.host_ops,
                                         [](const HostOp& op) { return op.kind == HostOpKind::Operator; })),
      op_classes_(trace.ops.size()),
      has_class_(trace.ops.size()) {}

std::string_view Attribution::name(NameId id) const {
  return id < trace_.names.size() ? trace_.names[id]
                                  : made_names_[id - static_cast<NameId>(trace_.names.size())];
}

Purpose Attribution::of(DeviceOpId op) {
  Purpose purpose{.name = trace_.ops[op].name};
  if (!trace_.launches.empty() && trace_.launches[op]) {
    const HostOp& request = requesting_call(trace_, *trace_.launches[op]);
    if (has_operators_) {
      find_operator(op, request, purpose);
      purpose.pass = passes_.of(request);
    }
    const auto id = static_cast<HostOpId>(&request - trace_.host_ops.data());
    if (const auto module = modules_.has(id) ? modules_[id] : std::nullopt)
      purpose.module = static_cast<NameId>(trace_.names.size()) + *module;
  }
  if (const auto own = shape_if_any(trace_.device_op_shapes, op); own && !has_model(purpose)) {
    purpose.shape = own;
    purpose.has_kernels_shape = true;
  }
  purpose.leaves_device = purpose.shape && trace_.ops[op].kind == WorkKind::Copy &&
                          leaves_device(trace_.names[trace_.ops[op].name]);
  purpose.op_class = class_of(trace_.ops[op], purpose);
  op_classes_[index_of(op)] = purpose.op_class;
  has_class_[index_of(op)] = true;
  return purpose;
}

std::span<const OpClass> Attribution::classes() {
  for (const DeviceOpId op : trace_.ops.ids()) {
    if (!has_class_[index_of(op)]) of(op);
  }
  return op_classes_;
}

std::optional<OperatorCost> Attribution::cost_of(const DeviceOp& op, const Purpose& purpose) const {
  if (!purpose.shape || op.kind == WorkKind::Comm || purpose.leaves_device) return std::nullopt;
  const Shape& shape = trace_.shapes[*purpose.shape];
  const auto cost = purpose.has_kernels_shape ? cost_of_kernel(name(op.name), shape)
                                              : cost_of_operator(name(purpose.name), shape);
  // torch records no type for a list of tensors, which leaves aten::cat with nothing to count.
  return cost && (cost->flops > 0 || cost->bytes) ? cost : std::nullopt;
}

void Attribution::find_operator(DeviceOpId op, const HostOp& request, Purpose& purpose) {
  if (const auto caller = operator_of(trace_, op)) {
    purpose.call = index_of(*caller);
    purpose.name = trace_.host_ops[*caller].name;
    purpose.shape = shape_if_any(trace_.host_op_shapes, *caller);
  } else if (const auto range = ranges_.around(request)) {
    purpose.call = static_cast<std::uint32_t>(trace_.host_ops.size()) + index_of(*range);
    purpose.name = static_cast<NameId>(trace_.names.size()) +
                   made_names_.intern(idle::steady_name(trace_.names[trace_.ranges[*range].name]));
    purpose.shape = shape_if_any(trace_.range_shapes, *range);
  }
}

// On Ascend, attention and grouped products have a usable shape only on their kernels.
bool Attribution::has_model(const Purpose& purpose) {
  if (!purpose.shape) return false;
  const auto [entry, is_new] = has_model_.try_emplace({purpose.name, *purpose.shape});
  if (is_new) entry->second = cost_of_operator(name(purpose.name), trace_.shapes[*purpose.shape]).has_value();
  return entry->second;
}

OpClass Attribution::class_of(const DeviceOp& op, const Purpose& purpose) {
  if (op.kind == WorkKind::Comm) return OpClass::Communication;
  if (op.kind == WorkKind::Copy) return OpClass::Copy;
  if (purpose.pass == Pass::Optimizer) return OpClass::Optimizer;
  const OpClass of_kernel = class_named(op.name);
  return purpose.call ? combined_class(of_kernel, class_named(purpose.name)) : of_kernel;
}

OpClass Attribution::class_named(NameId id) {
  if (classes_.size() <= id) classes_.resize(name_count());
  std::optional<OpClass>& known = classes_[id];
  if (!known) known = kernels_.class_of(name(id));
  return *known;
}

}  // namespace rlinsight
