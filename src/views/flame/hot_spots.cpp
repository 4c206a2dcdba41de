#include "hot_spots.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace flame_spots {
namespace {

// Shares of the whole.
constexpr double kLeastShare = 0.1;
constexpr double kLeastBranch = 0.02;
constexpr double kLeastGrowth = 0.01;
// A function is only a wrapper if one callee takes this share of its time.
constexpr double kPassedOn = 0.8;
constexpr std::size_t kNamedBranches = 3;

std::string percent(double part, double whole) { return fmt::format("{:.1f}%", 100 * part / whole); }

std::uint32_t index_of_largest(const std::vector<double>& values) {
  return static_cast<std::uint32_t>(std::ranges::max_element(values) - values.begin());
}

// The nodes that are wide enough to name, by caller, widest first.
class Branches {
 public:
  explicit Branches(const Flame& flame) : flame_(flame), totals_(flame.node_totals(flame.weights)) {
    for (std::uint32_t node = 0; node < flame.nodes.size(); ++node) {
      if (totals_[node] >= kLeastBranch * flame.total) nodes_.push_back(node);
    }
    std::ranges::stable_sort(nodes_, {}, [this](std::uint32_t node) {
      return std::pair(flame_.nodes[node].parent, -totals_[node]);
    });
  }

  [[nodiscard]] std::span<const std::uint32_t> below(std::uint32_t node) const {
    return std::ranges::equal_range(nodes_, node, {},
                                    [this](std::uint32_t one) { return flame_.nodes[one].parent; });
  }
  [[nodiscard]] double total(std::uint32_t node) const { return totals_[node]; }

  // The first node at or below `node` that is no wrapper. For main > train > {forward 40%, backward 60%} it
  // is train.
  [[nodiscard]] std::uint32_t fork_from(std::uint32_t node) const {
    while (!below(node).empty() && total(below(node).front()) >= kPassedOn * total(node))
      node = below(node).front();
    return node;
  }

 private:
  const Flame& flame_;
  std::vector<double> totals_;
  std::vector<std::uint32_t> nodes_;
};

// Names the first function whose time splits among callees. The stack of a thread that only waits never
// splits, so the next widest root is tried.
std::optional<HotSpot> hot_path(const Flame& flame) {
  const Branches branches(flame);
  const auto label = [&](std::uint32_t node) {
    return flame.functions[flame.nodes[node].function].short_label();
  };
  for (const std::uint32_t root : branches.below(FlameNode::kNoParent)) {
    const std::uint32_t fork = branches.fork_from(root);
    const std::span<const std::uint32_t> callees = branches.below(fork);
    if (callees.empty() || branches.total(fork) < kLeastShare * flame.total) continue;
    std::vector<std::string> parts;
    for (const std::uint32_t callee : callees.first(std::min(kNamedBranches, callees.size())))
      parts.push_back(fmt::format("{} in {}", percent(branches.total(callee), flame.total), label(callee)));
    return HotSpot{"hot_path",
                   fmt::format("{} takes {} of the whole, with {}.", label(fork),
                               percent(branches.total(fork), flame.total), joined(parts, ", ")),
                   flame.nodes[callees.front()].function};
  }
  return std::nullopt;
}

std::optional<HotSpot> most_self(const Flame& flame) {
  const auto largest = std::ranges::max_element(flame.functions, {}, &FlameFunction::self);
  if (largest->self < kLeastShare * flame.total) return std::nullopt;
  const auto function = static_cast<std::uint32_t>(largest - flame.functions.begin());
  // By node: the function that led into it, past any calls of its own function.
  std::vector<std::uint32_t> callers(flame.nodes.size(), function);
  for (std::size_t node = 0; node < callers.size(); ++node) {
    const std::uint32_t parent = flame.nodes[node].parent;
    if (parent == FlameNode::kNoParent) continue;
    callers[node] = flame.nodes[parent].function == function ? callers[parent] : flame.nodes[parent].function;
  }
  std::vector<double> by_caller(flame.functions.size());
  for (const FlameWeight& weight : flame.weights) {
    if (flame.nodes[weight.node].function == function && callers[weight.node] != function)
      by_caller[callers[weight.node]] += weight.value;
  }
  std::string message = fmt::format("{} takes {} of the whole without its callees, the most of any function",
                                    largest->short_label(), percent(largest->self, flame.total));
  if (const std::uint32_t caller = index_of_largest(by_caller); by_caller[caller] > 0) {
    const std::string share = percent(by_caller[caller], largest->self);
    message += fmt::format("; {} of that is in calls from {}", share == "100.0%" ? "all" : share,
                           flame.functions[caller].short_label());
  }
  return HotSpot{"most_self_time", message + ".", function};
}

std::optional<HotSpot> idle_device(const Flame& flame) {
  const double idle = flame.idle_total.value_or(0);
  if (flame.idle_only || idle < kLeastShare * flame.total) return std::nullopt;
  std::vector<double> by_function(flame.functions.size());
  for (const FlameWeight& weight : flame.weights)
    by_function[flame.nodes[weight.node].function] += weight.idle;
  const std::uint32_t function = index_of_largest(by_function);
  return HotSpot{"idle_device",
                 fmt::format("The device is idle for {} of the host's time; the largest part of that, {}, is "
                             "spent in {} itself.",
                             percent(idle, flame.total), percent(by_function[function], idle),
                             flame.functions[function].short_label()),
                 function};
}

// By share, since two recordings are rarely equally long.
std::optional<HotSpot> most_growth(const Flame& flame) {
  if (!flame.baseline) return std::nullopt;
  const double before = flame.baseline->total;
  const auto growth = [&](const FlameFunction& one) {
    return one.self / flame.total - one.baseline_self / before;
  };
  const auto grown = std::ranges::max_element(flame.functions, {}, growth);
  if (growth(*grown) < kLeastGrowth) return std::nullopt;
  return HotSpot{
      "most_growth",
      fmt::format("{} grew most: without its callees it takes {} of the whole, against {} in the baseline.",
                  grown->short_label(), percent(grown->self, flame.total),
                  percent(grown->baseline_self, before)),
      static_cast<std::uint32_t>(grown - flame.functions.begin())};
}

}  // namespace
}  // namespace flame_spots

std::vector<HotSpot> find_hot_spots(const Flame& flame) {
  using namespace flame_spots;
  std::vector<HotSpot> spots;
  if (flame.total <= 0) return spots;
  for (const auto rule : {most_growth, idle_device, hot_path, most_self}) {
    if (auto spot = rule(flame)) spots.push_back(std::move(*spot));
  }
  return spots;
}

}  // namespace rlinsight
