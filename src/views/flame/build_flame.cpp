// Turns merged stacks into the model: one unit, an order that does not depend on the order of the input, and
// the table of functions.
#include <fmt/format.h>

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <tuple>
#include <utility>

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
  std::optional<StackTally> sum;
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
    sum = tallies[unit];
    for (const FlameWeight& one : tallies[other].weights()) {
      sum->add({one.node, one.group,
                other == FlameUnit::Samples ? one.value * kNanosPerSample : one.value / kNanosPerSample});
    }
  }
  return sum ? sum->weights() : tallies[unit].weights();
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

// By node: how many nodes of its subtree have a total above 0.
std::vector<std::uint32_t> subtree_sizes(const std::vector<FlameNode>& nodes,
                                         const std::array<Weights, 2>& sides) {
  std::vector<std::uint32_t> sizes(nodes.size());
  for (const Weights& weights : sides) {
    for (const FlameWeight& weight : weights) sizes[weight.node] = 1;
  }
  for (std::size_t node = nodes.size(); node-- > 0;) {
    const std::uint32_t parent = nodes[node].parent;
    if (parent != kNone && sizes[node] > 0) sizes[parent] = std::max(sizes[parent], 1U) + sizes[node];
  }
  return sizes;
}

// By node: its place in depth-first order with siblings by name, or kNone if its total is 0. A walk would
// jump about in memory, so places follow from sizes: a node comes after its parent and its earlier siblings'
// subtrees.
std::vector<std::uint32_t> depth_first_places(const StackTree& tree,
                                              const std::vector<std::uint32_t>& sizes) {
  const std::vector<FlameNode>& nodes = tree.nodes();
  std::vector<std::uint32_t> places(nodes.size(), kNone);
  std::vector<std::uint64_t> with_siblings;  // the parent and the node
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (sizes[node] == 0) continue;
    places[node] = 0;
    const std::uint32_t parent = nodes[node].parent;
    if (parent == kNone || sizes[parent] > sizes[node] + 1) with_siblings.push_back(pair_key(parent, node));
  }
  boost::sort::spreadsort::integer_sort(with_siblings.begin(), with_siblings.end());
  std::vector<std::tuple<std::string_view, std::string_view, std::uint32_t>> siblings;
  for (auto next = with_siblings.begin(); next != with_siblings.end(); siblings.clear()) {
    for (const std::uint64_t parent = *next >> 32U; next != with_siblings.end() && *next >> 32U == parent;
         ++next) {
      const auto node = static_cast<std::uint32_t>(*next);
      const FrameName frame = tree.name_of(nodes[node].function);
      siblings.emplace_back(frame.name, frame.file, node);
    }
    std::ranges::sort(siblings);
    std::uint32_t before = 0;
    for (const auto& [name, file, node] : siblings)
      places[node] = std::exchange(before, before + sizes[node]);
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (sizes[node] > 0 && nodes[node].parent != kNone) places[node] += places[nodes[node].parent] + 1;
  }
  return places;
}

// The nodes keep the tree's numbers of their functions.
void place_nodes(const StackTree& tree, std::array<Weights, 2>& sides, Flame& flame) {
  const std::vector<std::uint32_t> places = depth_first_places(tree, subtree_sizes(tree.nodes(), sides));
  flame.nodes.resize(places.size() - static_cast<std::size_t>(std::ranges::count(places, kNone)));
  for (std::size_t node = 0; node < places.size(); ++node) {
    const auto [parent, function] = tree.nodes()[node];
    if (places[node] != kNone)
      flame.nodes[places[node]] = {parent == kNone ? kNone : places[parent], function};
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
    const auto key = [](const FlameWeight& one) { return pair_key(one.node, one.group); };
    boost::sort::spreadsort::integer_sort(
        weights.begin(), weights.end(),
        [&](const FlameWeight& one, unsigned bits) { return key(one) >> bits; },
        [&](const FlameWeight& left, const FlameWeight& right) { return key(left) < key(right); });
  }
}

struct FunctionSum {
  double self = 0;
  double total = 0;
  std::size_t counted_until = 0;  // the end of the subtree that was last added to the total
};

// A function's total is the sum over its outermost calls, so the time of the stack f > g > f counts once for
// f.
std::vector<FunctionSum> sum_functions(const std::vector<FlameNode>& nodes, const Weights& weights,
                                       std::size_t functions) {
  std::vector<FunctionSum> sums(functions);
  if (weights.empty()) return sums;
  std::vector<double> below(nodes.size());
  for (const FlameWeight& weight : weights) {
    below[weight.node] += weight.value;
    sums[nodes[weight.node].function].self += weight.value;
  }
  std::vector<std::uint32_t> sizes(nodes.size(), 1);
  for (std::size_t node = nodes.size(); node-- > 0;) {
    const std::uint32_t parent = nodes[node].parent;
    if (parent == kNone) continue;
    below[parent] += below[node];
    sizes[parent] += sizes[node];
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    FunctionSum& sum = sums[nodes[node].function];
    if (node < sum.counted_until) continue;
    sum.total += below[node];
    sum.counted_until = node + sizes[node];
  }
  return sums;
}

// Lists the functions of the nodes, largest total first, and numbers them so in the nodes.
void place_functions(const StackTree& tree, const std::array<Weights, 2>& sides, double divisor,
                     Flame& flame) {
  const std::vector<FunctionSum> run = sum_functions(flame.nodes, sides[0], tree.function_count());
  const std::vector<FunctionSum> baseline = sum_functions(flame.nodes, sides[1], tree.function_count());
  std::vector<std::pair<double, std::uint32_t>> order;  // the total and the function
  std::vector<bool> is_listed(tree.function_count());
  for (const FlameNode& node : flame.nodes) {
    if (!is_listed[node.function]) order.emplace_back(run[node.function].total, node.function);
    is_listed[node.function] = true;
  }
  // Stable, so that a caller stays before a callee of the same total.
  std::ranges::stable_sort(order, std::greater(), [](const auto& one) { return one.first; });
  std::vector<std::uint32_t> places(tree.function_count());
  for (std::uint32_t place = 0; place < order.size(); ++place) places[order[place].second] = place;
  for (FlameNode& node : flame.nodes) node.function = places[node.function];
  flame.functions.resize(order.size());
  for (std::uint32_t function = 0; function < places.size(); ++function) {
    if (!is_listed[function]) continue;
    const FrameName frame = tree.name_of(function);
    flame.functions[places[function]] = {
        std::string(frame.name),       std::string(frame.file),           run[function].self / divisor,
        run[function].total / divisor, baseline[function].self / divisor, baseline[function].total / divisor};
  }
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
  const double divisor = flame.unit == FlameUnit::Milliseconds ? 1e6 : 1;
  flame_build::place_functions(tree_, sides, divisor, flame);

  auto& [run, baseline] = sides;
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
