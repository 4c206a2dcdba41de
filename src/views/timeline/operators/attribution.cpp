#include "attribution.h"

#include <algorithm>

#include "../idle/frames.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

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

OptionalId<HostOpId> operator_around(const Trace& trace, HostOpId call) {
  OptionalId<HostOpId> caller = trace.parents[call];
  while (caller && trace.host_ops[*caller].kind != HostOpKind::Operator) caller = trace.parents[*caller];
  return caller;
}

constexpr auto kNotAsked = static_cast<OpClass>(kOpClassNames.size());

}  // namespace

Attribution::Attribution(const Trace& trace, const KernelTable& kernels)
    : trace_(trace),
      kernels_(kernels),
      kinds_(count_kinds(trace)),
      requests_(trace),
      passes_(trace),
      ranges_(trace),
      modules_(kinds_.python == 0 || trace.launches.empty() ? Modules() : Modules(trace, made_names_)),
      op_classes_(trace.ops.size(), kNotAsked) {}

Attribution::HostOpCounts Attribution::count_kinds(const Trace& trace) {
  HostOpCounts counts;
  for (const HostOp& op : trace.host_ops) {
    counts.operators += op.kind == HostOpKind::Operator ? 1 : 0;
    counts.python += op.kind == HostOpKind::Python ? 1 : 0;
  }
  return counts;
}

std::string_view Attribution::name(NameId id) const {
  return id < trace_.names.size() ? trace_.names[id]
                                  : made_names_[id - static_cast<NameId>(trace_.names.size())];
}

Purpose Attribution::of(DeviceOpId op) {
  const DeviceOp& work = trace_.ops[op];
  Purpose purpose{.name = work.name};
  if (const auto launch = trace_.launches[op]) {
    const HostOpId request = requests_.id_of(*launch);
    if (kinds_.operators > 0 || !ranges_.empty()) {
      find_operator(*launch, request, purpose);
      purpose.pass = passes_.of(trace_.host_ops[request]);
    }
    if (const auto module = modules_.of(request))
      purpose.module = static_cast<NameId>(trace_.names.size()) + *module;
  }
  // On Ascend, attention and grouped products have a usable shape only on their kernels.
  if (const auto own = trace_.device_op_shapes[op];
      own && (!purpose.shape || modelled_cost(purpose.name, *purpose.shape, false) == nullptr)) {
    purpose.shape = own;
    purpose.has_kernels_shape = true;
  }
  purpose.leaves_device = purpose.shape && work.kind == WorkKind::Copy &&
                          leaves_device_.get(work.name, [&] { return leaves_device(name(work.name)); });
  purpose.op_class = op_classes_[index_of(op)] = class_of(work, purpose);
  return purpose;
}

std::span<const OpClass> Attribution::classes() {
  for (const DeviceOpId op : trace_.ops.ids()) {
    if (op_classes_[index_of(op)] == kNotAsked) of(op);
  }
  return op_classes_;
}

const OperatorCost* Attribution::cost_of(const DeviceOp& op, const Purpose& purpose) {
  if (!purpose.shape || op.kind == WorkKind::Comm || purpose.leaves_device) return nullptr;
  const OperatorCost* const cost = modelled_cost(purpose.has_kernels_shape ? op.name : purpose.name,
                                                 *purpose.shape, purpose.has_kernels_shape);
  // torch records no type for a list of tensors, which leaves aten::cat with nothing to count.
  return cost != nullptr && (cost->flops > 0 || cost->bytes) ? cost : nullptr;
}

// The innermost operator of the framework around it.
OptionalId<HostOpId> Attribution::operator_of(HostOpId request, bool is_queued) {
  if (kinds_.operators == 0) return {};
  const auto caller = operator_around(trace_, request);
  if (!caller || (!is_queued && trace_.vendor.empty())) return caller;
  // torch_npu records CANN's operator, "aclnnAddmm" or "Conv2D", as if it were one of the framework's.
  const NameId id = trace_.host_ops[*caller].name;
  if (has_namespace_.get(id, [&] { return contains(name(id), "::"); })) return caller;
  const auto outer = operator_around(trace_, *caller);
  return outer ? outer : caller;
}

void Attribution::find_operator(HostOpId launch, HostOpId request, Purpose& purpose) {
  if (const auto caller = operator_of(request, request != launch)) {
    purpose.call = index_of(*caller);
    purpose.name = trace_.host_ops[*caller].name;
    purpose.shape = trace_.host_op_shapes[*caller];
  } else if (const auto range = ranges_.around(trace_.host_ops[request])) {
    const NameId id = trace_.ranges[*range].name;
    purpose.call = static_cast<std::uint32_t>(trace_.host_ops.size()) + index_of(*range);
    purpose.name = static_cast<NameId>(trace_.names.size()) +
                   steady_names_.get(id, [&] { return made_names_.intern(idle::steady_name(name(id))); });
    purpose.shape = trace_.range_shapes[*range];
  }
}

const OperatorCost* Attribution::modelled_cost(NameId id, ShapeId shape, bool is_kernel) {
  Costs& known = is_kernel ? kernel_costs_ : operator_costs_;
  const auto [entry, is_new] = known.try_emplace(std::uint64_t{id} << 32U | index_of(shape), nullptr);
  if (!is_new) return entry->second;
  if (const auto cost = (is_kernel ? cost_of_kernel : cost_of_operator)(name(id), trace_.shapes[shape]))
    entry->second = &costs_.emplace_back(*cost);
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
  return classes_.get(id, [&] { return kernels_.class_of(name(id)); });
}

}  // namespace rlinsight
