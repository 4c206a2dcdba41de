#include "summer.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

double elements_in(const Dims& dims) {
  constexpr double kMostElements = 1e30;
  double elements = dims.empty() ? 0 : 1;
  for (const std::int64_t extent : dims)
    elements = std::min(elements * static_cast<double>(std::max<std::int64_t>(extent, 0)), kMostElements);
  return elements;
}

Load load_of(const Shape& shape, const OperatorCost* cost) {
  Load load = cost == nullptr ? Load{} : Load{.flops = cost->flops, .bytes = cost->bytes.value_or(0)};
  for (std::size_t i = 0; i < std::min(load.elements.size(), shape.inputs.size()); ++i) {
    load.elements.at(i) = elements_in(shape.inputs[i].dims);
    for (const Dims& tensor : shape.inputs[i].tensors) load.elements.at(i) += elements_in(tensor);
  }
  return load;
}

// As cuBLAS, CUTLASS and hipBLASLt spell it.
bool multiplies_tf32(std::string_view kernel) {
  return std::ranges::any_of(std::array{"tf32", "xf32", "tensorop", "s1688", "_MX_", "nvjet"},
                             [kernel](std::string_view word) { return contains(kernel, word); });
}

}  // namespace

std::pair<std::uint64_t, std::uint64_t> OperatorSummer::Key::code() const {
  const unsigned flags = (is_kernel ? 1U : 0U) | (has_kernels_shape ? 2U : 0U) | (communicates ? 4U : 0U) |
                         (leaves_device ? 8U : 0U) | static_cast<unsigned>(pass) << 4U;
  return {std::uint64_t{name} << 32U | index_of(*shape), std::uint64_t{kernel} << 32U | flags};
}

OperatorSummer::OperatorSummer(const Trace& trace, const KernelTable& kernels)
    : trace_(trace),
      attribution_(trace, kernels),
      is_counted_(attribution_.call_count()),
      is_loaded_(attribution_.call_count()) {}

OperatorSums OperatorSummer::take_sums(std::size_t most_shapes) {
  OperatorSums sums{.operators = operator_totals()};
  list_shapes(most_shapes, sums);
  for (const auto& [name, total] : std::exchange(modules_, {})) sums.modules.push_back(total);
  std::ranges::sort(sums.modules, {}, &ModuleTotal::name);
  for (Tally* tally : std::exchange(used_, {})) {
    add_to(sums.classes, tally->count.classes);
    tally->count = {};
    tally->is_used = false;
  }
  for (const std::uint32_t call : marked_calls_) is_counted_[call] = is_loaded_[call] = false;
  marked_calls_.clear();
  call_ = {};
  return sums;
}

void OperatorSummer::add(DeviceOpId id, IntervalCursor& comm) {
  const DeviceOp& op = trace_.ops[id];
  const Purpose purpose = attribution_.of(id);
  Tally& tally = tally_of(purpose, op);
  Count& count = tally.count;
  const Nanos time = op.time.length();
  count.time += time;
  count.classes.at(static_cast<std::size_t>(purpose.op_class)) += time;
  if (purpose.module) add_to_module(*purpose.module, purpose.pass, time);
  if (is_first(is_counted_, purpose.call)) ++count.calls;

  if (purpose.shape && can_bear(op, tally.cost) &&
      (purpose.has_kernels_shape || is_first(is_loaded_, purpose.call)))
    ++count.loaded_calls;
  if (tally.cost != nullptr && tally.cost->product && tally.cost->type == DataType::Float32 &&
      !tally.ran_tf32)
    tally.ran_tf32 = multiplies_tf32_.get(op.name, [&] { return multiplies_tf32(trace_.names[op.name]); });
  if (tally.cost != nullptr) count.beside_comm += comm.length_within(op.time);

  if (!purpose.call || purpose.call != call_.number || &tally != call_.tally) call_ = {purpose.call, &tally};
  call_.time += time;
  call_.extent.add(op.time);
  count.longest.keep_longer({call_.time, call_.extent.interval()});
}

OperatorSummer::Tally& OperatorSummer::tally_of(const Purpose& purpose, const DeviceOp& op) {
  const Key key{.name = purpose.name,
                .shape = purpose.shape,
                .kernel = purpose.has_kernels_shape ? op.name : 0,
                .pass = purpose.pass,
                .is_kernel = !purpose.call,
                .has_kernels_shape = purpose.has_kernels_shape,
                .communicates = op.kind == WorkKind::Comm,
                .leaves_device = purpose.leaves_device};
  const auto [entry, is_new] = by_key_.try_emplace(key.code(), nullptr);
  if (is_new) entry->second = &tallies_.emplace_back(Tally{key});
  Tally& tally = *entry->second;
  if (is_new && key.shape) {
    tally.cost = attribution_.cost_of(op, purpose);
    tally.load = load_of(trace_.shapes[*key.shape], tally.cost);
  }
  if (!std::exchange(tally.is_used, true)) used_.push_back(&tally);
  return tally;
}

// Without an operator, each kernel is a call.
bool OperatorSummer::is_first(std::vector<bool>& seen, std::optional<std::uint32_t> call) {
  if (!call) return true;
  if (seen[*call]) return false;
  if (!is_counted_[*call]) marked_calls_.push_back(*call);
  return seen[*call] = true;
}

void OperatorSummer::add_to_module(NameId module, Pass pass, Nanos time) {
  ModuleTotal& total = modules_[module];
  total = {module, total.time + time, total.backward + (pass == Pass::Backward ? time : 0)};
}

std::vector<OperatorTotal> OperatorSummer::operator_totals() const {
  struct Sum {
    OperatorTotal total;
    ClassTimes classes{};
  };
  std::map<std::tuple<NameId, bool, bool, std::optional<DataType>>, Sum> sums;
  for (const Tally* tally : used_) {
    const auto& [key, cost, count] = std::tie(tally->key, tally->cost, tally->count);
    const auto type = cost != nullptr && cost->on_matrix_units ? std::optional(cost->type) : std::nullopt;
    Sum& sum = sums[{key.name, key.is_kernel, key.communicates, type}];
    OperatorTotal& total = sum.total;
    std::tie(total.name, total.is_kernel, total.product_type) = std::tie(key.name, key.is_kernel, type);
    add_to(sum.classes, count.classes);
    total.calls += count.calls;
    total.time += count.time;
    total.backward += key.pass == Pass::Backward ? count.time : 0;
    total.shaped += key.shape ? count.time : 0;
    total.load.add(tally->load, static_cast<double>(count.loaded_calls));
    if (cost != nullptr && count.loaded_calls > 0) {
      total.modelled += count.time;
      total.is_least |= cost->is_least;
      total.lacks_bytes |= !cost->bytes;
    }
    total.longest.keep_longer(count.longest);
  }
  std::vector<OperatorTotal> totals;
  totals.reserve(sums.size());
  for (auto& [key, sum] : sums) {
    sum.total.op_class = std::get<2>(key) ? OpClass::Communication : main_class(sum.classes);
    totals.push_back(sum.total);
  }
  return totals;
}

// Collectives have a table of their own.
void OperatorSummer::list_shapes(std::size_t most, OperatorSums& sums) {
  std::vector<Tally*> shaped;
  std::ranges::copy_if(used_, std::back_inserter(shaped), [](const Tally* one) {
    return one->count.loaded_calls > 0 && !one->key.communicates;
  });
  if (shaped.size() > most) {
    std::ranges::stable_sort(shaped, std::greater(), [](const Tally* one) { return one->count.time; });
    sums.shapes_left_out = shaped.size() - most;
    shaped.resize(most);
  }
  sums.shapes.reserve(shaped.size());
  for (Tally* tally : shaped) {
    const Count& count = tally->count;
    sums.shapes.push_back({kind_of(*tally), main_class(count.classes), count.loaded_calls, count.time,
                           count.beside_comm, count.longest});
  }
}

std::uint32_t OperatorSummer::kind_of(Tally& tally) {
  if (!tally.kind) {
    const Shape& shape = trace_.shapes[*tally.key.shape];
    tally.kind = static_cast<std::uint32_t>(shapes_.size());
    shapes_.push_back({tally.key.name, tally.key.is_kernel, tally.key.pass, dims_text(shape),
                       types_text(shape), tally.cost != nullptr ? std::optional(*tally.cost) : std::nullopt,
                       tally.load.all_elements()});
  }
  shapes_[*tally.kind].ran_tf32 = tally.ran_tf32;
  return *tally.kind;
}

}  // namespace rlinsight
