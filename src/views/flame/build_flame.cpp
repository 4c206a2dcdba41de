// Turns merged stacks into the model: one unit, an order that does not depend on the order of the input, and
// the table of functions.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "flame_builder.h"
#include "hot_spots.h"
#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace flame_build {
namespace {

using Weights = std::vector<FlameWeight>;
constexpr std::uint32_t kNone = FlameNode::kNoParent;
constexpr double kNanosPerSample = 1e7;  // py-spy's default of 100 samples a second

FlameUnit unit_of(const UnitTallies& tallies) {
  if (tallies.has(FlameUnit::Milliseconds)) return FlameUnit::Milliseconds;
  return tallies.has(FlameUnit::Samples) ? FlameUnit::Samples : FlameUnit::Bytes;
}

// Samples and time convert into each other, with a warning. Bytes convert into neither.
Weights in_unit(const UnitTallies& tallies, FlameUnit unit, std::string_view whose,
                Diagnostics& diagnostics) {
  StackTally sum = tallies[unit];
  for (const FlameUnit other : {FlameUnit::Samples, FlameUnit::Milliseconds, FlameUnit::Bytes}) {
    if (other == unit || !tallies.has(other)) continue;
    const std::string cause =
        fmt::format("the graph is in {}, but {} has stacks in {}", unit_name(unit), whose, unit_name(other));
    if (other == FlameUnit::Bytes || unit == FlameUnit::Bytes) {
      diagnostics.push_back(diagnose(problems::kUnlikeUnits, "", cause + ", which are left out"));
      continue;
    }
    diagnostics.push_back(
        diagnose(problems::kSampleRateAssumed, "", cause + "; a sample is taken as 10 ms, py-spy's default"));
    for (const FlameWeight& one : tallies[other].weights()) {
      sum.add({one.node, one.group,
               other == FlameUnit::Samples ? one.value * kNanosPerSample : one.value / kNanosPerSample});
    }
  }
  return sum.weights();
}

// The time of an idle device compares only with its like.
Weights like_the_run(Weights weights, const MergedStacks& baseline, const MergedStacks& run,
                     Diagnostics& diagnostics) {
  if (weights.empty() || baseline.idle_only == run.idle_only) return weights;
  if (run.idle_only && !baseline.device_times.empty()) {
    for (FlameWeight& weight : weights) weight = {weight.node, weight.group, weight.idle, weight.idle};
    std::erase_if(weights, [](const FlameWeight& weight) { return weight.value <= 0; });
    return weights;
  }
  diagnostics.push_back(
      run.idle_only
          ? diagnose(problems::kIdleUnknown, "",
                     "nothing is compared, since the input holds only the time of an idle device, "
                     "and the baseline does not tell when a device worked")
          : diagnose(problems::kIdleOnlyBaseline, "",
                     "nothing is compared, since the baseline holds only the time of an idle device"));
  return {};
}

// As when the baseline was written under a filter.
void report_new_stages(const Flame& flame, Diagnostics& diagnostics) {
  const auto stages_of = [&](const Weights& weights) {
    std::set<std::string_view> stages;
    for (const FlameWeight& weight : weights) stages.insert(flame.groups[weight.group].stage);
    stages.erase("");
    return stages;
  };
  const std::set<std::string_view> before = stages_of(flame.baseline->weights);
  std::vector<std::string> missing;
  for (const std::string_view stage : stages_of(flame.weights)) {
    if (!before.contains(stage)) missing.emplace_back(stage);
  }
  // Stages that are only folders' names differ between any two runs.
  if (missing.empty() || missing.size() == stages_of(flame.weights).size()) return;
  diagnostics.push_back(diagnose(problems::kStageNotInBaseline, "",
                                 fmt::format("the baseline has no stacks of {}, so those show as new",
                                             shortened(joined(missing, ", "), 200))));
}

// The nodes whose total is above 0, depth first, with siblings by name.
std::vector<std::uint32_t> depth_first(const StackTree& tree, const std::array<Weights, 2>& sides) {
  const std::vector<FlameNode>& nodes = tree.nodes();
  std::vector<bool> used(nodes.size());
  std::vector<std::uint32_t> siblings;
  for (const Weights& weights : sides) {
    for (const FlameWeight& weight : weights) {
      for (std::uint32_t node = weight.node; node != kNone && !used[node]; node = nodes[node].parent) {
        used[node] = true;
        siblings.push_back(node);
      }
    }
  }
  const auto parent_of = [&](std::uint32_t node) { return nodes[node].parent; };
  std::ranges::sort(siblings, [&](std::uint32_t left, std::uint32_t right) {
    if (parent_of(left) != parent_of(right)) return parent_of(left) < parent_of(right);
    const FrameName first = tree.name_of(nodes[left].function);
    const FrameName second = tree.name_of(nodes[right].function);
    // In reverse, since the walk pops them from a stack.
    return std::tie(second.name, second.file) < std::tie(first.name, first.file);
  });

  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> pending{kNone};
  while (!pending.empty()) {
    const std::uint32_t node = pending.back();
    pending.pop_back();
    if (node != kNone) order.push_back(node);
    const auto children = std::ranges::equal_range(siblings, node, {}, parent_of);
    pending.insert(pending.end(), children.begin(), children.end());
  }
  return order;
}

void place_nodes(const StackTree& tree, std::array<Weights, 2>& sides, Flame& flame) {
  std::vector<std::uint32_t> places(tree.nodes().size());
  std::vector<std::uint32_t> functions(tree.function_count(), kNone);
  for (const std::uint32_t node : depth_first(tree, sides)) {
    const auto [parent, function] = tree.nodes()[node];
    if (functions[function] == kNone) {
      functions[function] = static_cast<std::uint32_t>(flame.functions.size());
      const FrameName frame = tree.name_of(function);
      flame.functions.push_back({std::string(frame.name), std::string(frame.file)});
    }
    places[node] = static_cast<std::uint32_t>(flame.nodes.size());
    flame.nodes.push_back({parent == kNone ? kNone : places[parent], functions[function]});
  }
  for (Weights& weights : sides) {
    for (FlameWeight& weight : weights) weight.node = places[weight.node];
  }
}

void place_groups(const std::vector<FlameGroup>& groups, std::array<Weights, 2>& sides, Flame& flame) {
  std::vector<bool> used(groups.size());
  for (const Weights& weights : sides) {
    for (const FlameWeight& weight : weights) used[weight.group] = true;
  }
  std::map<FlameGroup, std::size_t> sorted;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (used[index]) sorted.emplace(groups[index], index);
  }
  std::vector<std::uint32_t> places(groups.size());
  for (const auto& [group, index] : sorted) {
    places[index] = static_cast<std::uint32_t>(flame.groups.size());
    flame.groups.push_back(group);
  }
  for (Weights& weights : sides) {
    for (FlameWeight& weight : weights) weight.group = places[weight.group];
    std::ranges::sort(weights, {}, [](const FlameWeight& one) { return std::pair(one.node, one.group); });
  }
}

// A function's total is the sum over its outermost calls, so the time of the stack f > g > f counts once for
// f.
void sum_functions(const Weights& weights, double FlameFunction::* self, double FlameFunction::* total,
                   Flame& flame) {
  const std::vector<FlameNode>& nodes = flame.nodes;
  std::vector<double> below(nodes.size());
  for (const FlameWeight& weight : weights) {
    below[weight.node] += weight.value;
    flame.functions[nodes[weight.node].function].*self += weight.value;
  }
  std::vector<std::size_t> sizes(nodes.size(), 1);
  for (std::size_t after = nodes.size(); after > 0; --after) {
    const std::uint32_t parent = nodes[after - 1].parent;
    if (parent == kNone) continue;
    below[parent] += below[after - 1];
    sizes[parent] += sizes[after - 1];
  }
  std::vector<std::size_t> counted_until(flame.functions.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const std::uint32_t function = nodes[node].function;
    if (node < counted_until[function]) continue;
    flame.functions[function].*total += below[node];
    counted_until[function] = node + sizes[node];
  }
}

void sort_functions(Flame& flame) {
  std::vector<std::uint32_t> order(flame.functions.size());
  std::iota(order.begin(), order.end(), 0);
  // Stable, so that a caller stays before a callee of the same total.
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::uint32_t index) { return flame.functions[index].total; });
  std::vector<std::uint32_t> places(order.size());
  std::vector<FlameFunction> sorted;
  sorted.reserve(order.size());
  for (const std::uint32_t index : order) {
    places[index] = static_cast<std::uint32_t>(sorted.size());
    sorted.push_back(std::move(flame.functions[index]));
  }
  flame.functions = std::move(sorted);
  for (FlameNode& node : flame.nodes) node.function = places[node.function];
}

// Divides the weights, and returns their sum.
FlameWeight divide(Weights& weights, double divisor) {
  FlameWeight sum;
  for (FlameWeight& weight : weights) {
    sum.value += weight.value;
    sum.idle += weight.idle;
    weight.value /= divisor;
    weight.idle /= divisor;
    weight.waiting /= divisor;
  }
  return {.value = sum.value / divisor, .idle = sum.idle / divisor};
}

}  // namespace
}  // namespace flame_build

Flame FlameBuilder::finish(Diagnostics& diagnostics) const {
  Flame flame{.unit = flame_build::unit_of(run_.weights),
              .idle_only = run_.idle_only,
              .synthetic = run_.synthetic,
              .files = run_.files,
              .formats = {run_.formats.begin(), run_.formats.end()}};
  std::array sides{flame_build::in_unit(run_.weights, flame.unit, "the input also", diagnostics),
                   flame_build::in_unit(baseline_.weights, flame.unit, "the baseline", diagnostics)};
  sides[1] = flame_build::like_the_run(std::move(sides[1]), baseline_, run_, diagnostics);
  flame_build::place_nodes(tree_, sides, flame);
  flame_build::place_groups(groups_.groups(), sides, flame);
  auto& [run, baseline] = sides;
  flame_build::sum_functions(run, &FlameFunction::self, &FlameFunction::total, flame);
  flame_build::sum_functions(baseline, &FlameFunction::baseline_self, &FlameFunction::baseline_total, flame);
  flame_build::sort_functions(flame);

  const double divisor = flame.unit == FlameUnit::Milliseconds ? 1e6 : 1;
  for (FlameFunction& one : flame.functions) {
    for (double* const figure : {&one.self, &one.total, &one.baseline_self, &one.baseline_total})
      *figure /= divisor;
  }
  const FlameWeight sum = flame_build::divide(run, divisor);
  flame.total = sum.value;
  for (const auto& [group, time] : run_.device_times) flame.device_times.push_back(time);
  if (!flame.device_times.empty() || flame.idle_only) flame.idle_total = sum.idle;
  flame.weights = std::move(run);
  const double baseline_total = flame_build::divide(baseline, divisor).value;
  if (!baseline.empty()) flame.baseline = FlameBaseline{baseline_total, std::move(baseline)};
  if (flame.baseline) flame_build::report_new_stages(flame, diagnostics);
  flame.hot_spots = find_hot_spots(flame);
  return flame;
}

}  // namespace rlinsight
