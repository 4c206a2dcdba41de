#include "operators.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <memory>
#include <tuple>

#include "kernel_names.h"
#include "rlinsight/base/parallel.h"

namespace rlinsight {
namespace {

// Kernels that differ only in what their short names leave out are one row.
class ShownNames {
 public:
  explicit ShownNames(const Timeline& timeline) : timeline_(timeline) {}

  NameId id_of(std::uint32_t name, bool is_kernel) {
    const auto [entry, is_new] = ids_.try_emplace(2 * std::size_t{name} + (is_kernel ? 1 : 0));
    if (is_new)
      entry->second =
          texts_.intern(is_kernel ? short_kernel_name(timeline_.names[name]) : timeline_.names[name]);
    return entry->second;
  }
  NameId intern(std::string_view text) { return texts_.intern(text); }
  const std::string& operator[](NameId id) const { return texts_[id]; }

  // The id of each of its texts in `all`.
  std::vector<NameId> add_to(NamePool& all) const {
    std::vector<NameId> ids(texts_.size());
    for (NameId id = 0; id < ids.size(); ++id) ids[id] = all.intern(texts_[id]);
    return ids;
  }

 private:
  const Timeline& timeline_;
  boost::unordered_flat_map<std::size_t, NameId> ids_;
  NamePool texts_;
};

// The one value that all have, or none.
template <typename Value>
struct Common {
  std::optional<Value> value;
  bool is_set = false;

  void add(std::optional<Value> next) {
    value = !is_set || value == next ? next : std::nullopt;
    is_set = true;
  }
};

template <typename Row>
struct RowSum {
  Row row;
  ClassTimes classes{};
  bool lacks_bytes = false;
  Common<std::uint32_t> device;

  template <typename Total>
  void add(const Total& total, const Span& span) {
    if (row.longest.keep_longer(total.longest)) row.longest_on = span.worker;
    row.calls += total.calls;
    row.time += total.time;
    classes.at(static_cast<std::size_t>(total.op_class)) += total.time;
  }

  void add_cost(Nanos time, double flops, std::optional<double> bytes, bool is_least) {
    row.modelled += time;
    row.flops = row.flops.value_or(0) + flops;
    row.bytes = row.bytes.value_or(0) + bytes.value_or(0);
    row.is_least |= is_least;
    lacks_bytes |= !bytes;
  }

  Row finish() {
    row.op_class = std::ranges::max(classes) > 0 ? main_class(classes) : OpClass::Other;
    if (lacks_bytes) row.bytes.reset();
    row.is_least |= row.flops && row.modelled < row.time - row.time / 100;
    return std::move(row);
  }
};

// The costliest first, and then by the place of their keys.
template <typename Key, typename Sum, typename Place>
std::vector<Sum*> sums_in_order(std::map<Key, Sum>& sums, const Place& place) {
  std::vector<std::tuple<Nanos, Key, Sum*>> order;
  order.reserve(sums.size());
  for (auto& [key, sum] : sums) order.emplace_back(-sum.row.time, place(key), &sum);
  std::sort(order.begin(), order.end());
  std::vector<Sum*> sorted(order.size());
  std::ranges::transform(order, sorted.begin(), [](const auto& one) { return std::get<2>(one); });
  return sorted;
}

class StageSummer {
 public:
  explicit StageSummer(const Timeline& timeline) : timeline_(timeline), names_(timeline) {}

  [[nodiscard]] const ShownNames& names() const { return names_; }

  void add(const Span& span) {
    const Capture& capture = timeline_.captures[span.capture];
    // Each run of a stage between steps counts as a step.
    if (worker_steps_.emplace(span.worker, span.step.value_or(-span.time.start)).second)
      stage_.device_steps += span.devices;
    workers_.insert(span.worker);
    device_.add(capture.peaks);
    add_to(stage_.classes, span.work.classes);
    stage_.span_time += (span.figures.busy + span.idle_time) * span.devices;
    stage_.shapes_left_out += span.work.shapes_left_out;
    for (const OperatorTotal& total : span.work.operators) add_operator(total, span, capture);
    for (const ShapeTotal& total : span.work.shapes) add_shape(total, span, capture);
    for (const ModuleTotal& total : span.work.modules) {
      modules_[total.name].time += total.time;
      modules_[total.name].backward += total.backward;
    }
    for (const IterationTotal& total : span.work.iterations)
      iterations_[{total.phase, total.size_class}].add(total);
  }

  // Rows of equal time are in the order of `places`, which is by the id of a text.
  StageOperators finish(const std::vector<NameId>& places) {
    stage_.workers = workers_.size();
    stage_.device = device_.value;
    stage_.is_least |= stage_.product_modelled < stage_.product_time - stage_.product_time / 20;
    if (knows_every_peak_) stage_.time_at_peak = time_at_peak_;
    // Then the device is not what it was taken for.
    if (time_at_peak_ > 1.05 * static_cast<double>(stage_.product_modelled)) stage_.time_at_peak.reset();
    for (auto* sum : sums_in_order(operators_, [&](NameId name) { return places[name]; }))
      stage_.operators.push_back(sum->finish());
    const auto place_of = [&](const ShapeKey& key) {
      const auto& [name, dims, types, pass, flops] = key;
      return ShapeKey(places[name], places[dims], places[types], pass, flops);
    };
    stage_.shapes.reserve(shapes_.size());
    for (auto* sum : sums_in_order(shapes_, place_of)) {
      ShapeRow& shape = stage_.shapes.emplace_back(sum->finish());
      shape.device = sum->device.value;
      if (shape.device) rate_shape(shape, timeline_.peaks[*shape.device]);
    }
    for (const auto& [name, row] : modules_)
      stage_.modules.push_back({timeline_.names[name], row.time, row.backward});
    for (const auto& [key, total] : iterations_) stage_.iterations.push_back(total);
    std::ranges::stable_sort(stage_.modules, std::greater(), &ModuleRow::time);
    stage_.weights = weights_of(stage_.shapes);
    return std::move(stage_);
  }

 private:
  using ShapeKey = std::tuple<NameId, NameId, NameId, Pass, double>;  // name, dimensions, types, pass, FLOPs

  void add_operator(const OperatorTotal& total, const Span& span, const Capture& capture) {
    const NameId name = names_.id_of(total.name, total.is_kernel);
    const auto [entry, is_new] = operators_.try_emplace(name);
    RowSum<OperatorRow>& sum = entry->second;
    if (is_new) sum.row.name = names_[name];
    // Inductor gives an operator and its kernel one name.
    sum.row.is_kernel = total.is_kernel && (is_new || sum.row.is_kernel);
    sum.add(total, span);
    sum.row.backward += total.backward;
    sum.row.shaped += total.shaped;
    sum.row.elements += total.load.all_elements();
    if (total.modelled > 0 || total.load.flops > 0) {
      sum.add_cost(total.modelled, total.load.flops,
                   total.lacks_bytes ? std::nullopt : std::optional(total.load.bytes), total.is_least);
    }
    if (total.op_class != OpClass::Communication) add_coverage(total, capture);
  }

  void add_coverage(const OperatorTotal& total, const Capture& capture) {
    stage_.local_time += total.time;
    stage_.attributed += total.is_kernel ? 0 : total.time;
    stage_.shaped += total.shaped;
    stage_.modelled += total.modelled;
    if (total.product_type || multiplies(total.op_class)) stage_.product_time += total.time;
    if (!total.product_type) return;
    stage_.product_modelled += total.modelled;
    stage_.flops += total.load.flops;
    stage_.is_least |= total.is_least;
    stage_.lacks_types |= total.product_type == DataType::Unknown;
    const auto peak =
        capture.peaks ? timeline_.peaks[*capture.peaks].tflops_for(*total.product_type) : std::nullopt;
    knows_every_peak_ &= peak.has_value();
    if (peak) time_at_peak_ += total.load.flops / 1e3 / *peak;
  }

  // The same dimensions can cost otherwise, as when only one call is causal.
  RowSum<ShapeRow>& sum_of(const ShapeKind& kind) {
    const NameId name = names_.id_of(kind.name, kind.is_kernel);
    const auto [entry, is_new] =
        shapes_.try_emplace({name, names_.intern(kind.dims), names_.intern(kind.types), kind.pass,
                             kind.cost ? kind.cost->flops : -1});
    ShapeRow& row = entry->second.row;
    if (is_new) {
      std::tie(row.name, row.is_kernel, row.pass) = std::tie(names_[name], kind.is_kernel, kind.pass);
      std::tie(row.dims, row.types) = std::tie(kind.dims, kind.types);
    }
    return entry->second;
  }

  void add_shape(const ShapeTotal& total, const Span& span, const Capture& capture) {
    const ShapeKind& kind = timeline_.shapes[total.kind];
    RowSum<ShapeRow>*& known = sums_of_kinds_[total.kind];
    if (known == nullptr) known = &sum_of(kind);
    RowSum<ShapeRow>& sum = *known;
    ShapeRow& row = sum.row;
    // Strides are not part of the key, so the hints are those of the slowest layout.
    if (total.longest.time > row.longest.time) row.cost = kind.cost;
    sum.add(total, span);
    sum.device.add(capture.peaks);
    const auto calls = static_cast<double>(total.calls);
    row.beside_comm += total.beside_comm;
    row.elements += calls * kind.elements;
    row.ran_tf32 |= kind.ran_tf32;
    if (kind.cost) {
      const OperatorCost& cost = *kind.cost;
      sum.add_cost(total.time, calls * cost.flops,
                   cost.bytes ? std::optional(calls * *cost.bytes) : std::nullopt, cost.is_least);
    }
  }

  const Timeline& timeline_;
  ShownNames names_;
  StageOperators stage_;
  boost::unordered_flat_set<std::pair<std::uint32_t, std::int64_t>> worker_steps_;
  boost::unordered_flat_set<std::uint32_t> workers_;
  Common<std::uint32_t> device_;
  double time_at_peak_ = 0;
  bool knows_every_peak_ = true;
  std::map<NameId, RowSum<OperatorRow>> operators_;
  std::map<ShapeKey, RowSum<ShapeRow>> shapes_;
  boost::unordered_flat_map<std::uint32_t, RowSum<ShapeRow>*> sums_of_kinds_;
  std::map<std::uint32_t, ModuleTotal> modules_;
  std::map<std::pair<EnginePhase, std::uint32_t>, IterationTotal> iterations_;
};

}  // namespace

std::vector<StageOperators> operators_of(const Timeline& timeline) {
  std::vector<std::vector<const Span*>> spans(timeline.stages.size());
  for (const Span& span : timeline.spans) {
    if (span.stage && span.has_device_data) spans[*span.stage].push_back(&span);
  }
  std::vector<std::unique_ptr<StageSummer>> summers(spans.size());
  parallel_for_on_spare_threads(spans.size(), [&](std::size_t stage) {
    summers[stage] = std::make_unique<StageSummer>(timeline);
    for (const Span* span : spans[stage]) summers[stage]->add(*span);
  });
  NamePool by_first_use;
  std::vector<std::vector<NameId>> places;
  places.reserve(summers.size());
  for (const auto& summer : summers) places.push_back(summer->names().add_to(by_first_use));
  std::vector<StageOperators> stages(spans.size());
  parallel_for_on_spare_threads(spans.size(), [&](std::size_t stage) {
    stages[stage] = summers[stage]->finish(places[stage]);
    summers[stage].reset();
  });
  return stages;
}

}  // namespace rlinsight
