#include "hot_spots.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "rlinsight/base/text.h"
#include "rlinsight/base/time.h"
#include "sleeping_threads.h"

namespace rlinsight {
namespace flame_spots {
namespace {

// Shares of the time of the threads that do not only sleep.
constexpr double kLeastShare = 0.1;
constexpr double kLeastBranch = 0.02;
constexpr double kLeastChange = 0.01;
// A function is only a wrapper if one callee takes this share of its time.
constexpr double kPassedOn = 0.8;
constexpr std::size_t kNamedBranches = 3;

std::string percent(double part, double whole) { return fmt::format("{:.1f}%", 100 * part / whole); }

std::uint32_t index_of_largest(const std::vector<double>& values) {
  return static_cast<std::uint32_t>(std::ranges::max_element(values) - values.begin());
}

// One side's stacks, without those of threads that only sleep.
struct Awake {
  Awake(const Flame& flame, const std::vector<FlameWeight>& all)
      : weights(without_sleeping_threads(flame, all)),
        self(flame.functions.size()),
        is_all(weights.size() == all.size()) {
    for (const FlameWeight& weight : weights) {
      total += weight.value;
      self[flame.nodes[weight.node].function] += weight.value - weight.waiting;
    }
  }

  std::vector<FlameWeight> weights;
  std::vector<double> self;  // by function, without its waits for autograd
  double total = 0;
  bool is_all = true;
};

// The profiler's own range is no function, and its self time is what the trace did not record.
bool is_step_range(const FlameFunction& function) { return function.label() == "ProfilerStep"; }

std::string stacks_advice(const Flame& flame) {
  const auto is_python = [](const FlameFunction& one) { return one.total > 0 && one.file.ends_with(".py"); };
  return std::ranges::any_of(flame.functions, is_python)
             ? ""
             : " Record with Python stacks to see what runs there.";
}

// The nodes that are wide enough to name, by caller, widest first.
class Branches {
 public:
  Branches(const Flame& flame, const Awake& awake)
      : flame_(flame), totals_(flame.node_totals(awake.weights)) {
    for (std::uint32_t node = 0; node < flame.nodes.size(); ++node) {
      if (totals_[node] >= kLeastBranch * awake.total) nodes_.push_back(node);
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
std::optional<HotSpot> hot_path(const Flame& flame, const Awake& awake) {
  const Branches branches(flame, awake);
  const auto label = [&](std::uint32_t node) {
    return flame.functions[flame.nodes[node].function].short_label();
  };
  for (const std::uint32_t root : branches.below(FlameNode::kNoParent)) {
    const std::uint32_t fork = branches.fork_from(root);
    const std::span<const std::uint32_t> callees = branches.below(fork);
    if (callees.empty() || branches.total(fork) < kLeastShare * awake.total) continue;
    std::vector<std::string> parts;
    for (const std::uint32_t callee : callees.first(std::min(kNamedBranches, callees.size())))
      parts.push_back(fmt::format("{} in {}", percent(branches.total(callee), flame.total), label(callee)));
    return HotSpot{"hot_path",
                   fmt::format("{} takes {} of the whole, with {}.", label(fork),
                               percent(branches.total(fork), flame.total), joined(parts, ", ")),
                   flame.nodes[callees.front()].function, fork};
  }
  return std::nullopt;
}

// For when the table of functions shows a larger self weight than `self`.
std::string_view waits_left_out(const Flame& flame, const Awake& awake, double self) {
  const double most = std::ranges::max_element(flame.functions, {}, &FlameFunction::self)->self;
  if (percent(most, flame.total) == percent(self, flame.total)) return "";
  if (awake.is_all) return " apart from the wait for autograd";
  const bool waits =
      std::ranges::any_of(awake.weights, [](const FlameWeight& one) { return one.waiting > 0; });
  return waits ? " apart from sleeping threads and the wait for autograd" : " outside sleeping threads";
}

std::optional<HotSpot> most_self(const Flame& flame, const Awake& awake) {
  const std::uint32_t function = index_of_largest(awake.self);
  const double self = awake.self[function];
  if (self < kLeastShare * awake.total) return std::nullopt;
  const FlameFunction& largest = flame.functions[function];
  if (is_step_range(largest)) {
    return HotSpot{"most_self_time",
                   fmt::format("{} of the whole is in ProfilerStep, outside every recorded call.{}",
                               percent(self, flame.total), stacks_advice(flame)),
                   function};
  }
  // By node: the function that led into it, past any calls of its own function.
  std::vector<std::uint32_t> callers(flame.nodes.size(), function);
  for (std::size_t node = 0; node < callers.size(); ++node) {
    const std::uint32_t parent = flame.nodes[node].parent;
    if (parent == FlameNode::kNoParent) continue;
    callers[node] = flame.nodes[parent].function == function ? callers[parent] : flame.nodes[parent].function;
  }
  std::vector<double> by_caller(flame.functions.size());
  for (const FlameWeight& weight : awake.weights) {
    if (flame.nodes[weight.node].function == function && callers[weight.node] != function)
      by_caller[callers[weight.node]] += weight.value - weight.waiting;
  }
  std::string message =
      fmt::format("{} takes {} of the whole without its callees, the most of any function{}",
                  largest.short_label(), percent(self, flame.total), waits_left_out(flame, awake, self));
  if (const std::uint32_t caller = index_of_largest(by_caller); by_caller[caller] > 0) {
    const std::string share = percent(by_caller[caller], self);
    message += fmt::format("; {} of that is in calls from {}", share == "100.0%" ? "all" : share,
                           flame.functions[caller].short_label());
  }
  return HotSpot{"most_self_time", message + ".", function};
}

std::optional<HotSpot> idle_device(const Flame& flame, const Awake& /*awake*/) {
  const DeviceTime device = flame.device_time();
  const double idle = flame.idle_total.value_or(0);
  if (flame.idle_only || idle <= 0 || device.waited <= 0 || device.waited < kLeastShare * device.recorded)
    return std::nullopt;
  std::vector<double> by_function(flame.functions.size());
  for (const FlameWeight& weight : flame.weights)
    by_function[flame.nodes[weight.node].function] += weight.idle;
  const std::uint32_t with_steps = index_of_largest(by_function);
  const double waited = std::max(idle, device.waited / kMillisecond);
  double unrecorded = waited - idle;
  for (std::size_t index = 0; index < by_function.size(); ++index) {
    if (is_step_range(flame.functions[index])) unrecorded += std::exchange(by_function[index], 0);
  }
  const double most = *std::ranges::max_element(by_function);
  const std::uint32_t function = most > 0 ? index_of_largest(by_function) : with_steps;
  const std::string in_function = fmt::format("{}, is spent in {} itself", percent(most, waited),
                                              flame.functions[function].short_label());

  std::string message = fmt::format("The device is idle for {} of the time, waiting for the host",
                                    percent(device.waited, device.recorded));
  if (most >= unrecorded) {
    message += fmt::format("; the largest part of that, {}.", in_function);
  } else {
    message += fmt::format(". For {} of that, the launching thread is outside every recorded call",
                           percent(unrecorded, waited));
    if (most > 0) message += "; the next largest part, " + in_function;
    message += "." + stacks_advice(flame);
  }
  return HotSpot{"idle_device", message, function};
}

// The largest gain and the largest loss, the larger first. By share, since two recordings are rarely equally
// long. A share also moves when only other functions change, so the message speaks of nothing else.
std::vector<HotSpot> largest_changes(const Flame& flame, const Awake& now) {
  const Awake before(flame, flame.baseline->weights);
  std::vector<double> growth(flame.functions.size());
  for (std::size_t index = 0; index < growth.size(); ++index)
    growth[index] = now.self[index] / now.total - before.self[index] / before.total;
  const auto spot_of = [&](const char* kind, const char* verb, std::uint32_t function) {
    return HotSpot{
        kind,
        fmt::format(
            "{} {} the most share: without its callees it takes {} of {}, against {} in the baseline.",
            flame.functions[function].short_label(), verb, percent(now.self[function], now.total),
            now.is_all && before.is_all ? "the whole" : "the working threads' time",
            percent(before.self[function], before.total)),
        function};
  };
  const std::uint32_t gained = index_of_largest(growth);
  const auto lost = static_cast<std::uint32_t>(std::ranges::min_element(growth) - growth.begin());
  std::vector<HotSpot> spots;
  if (growth[gained] >= kLeastChange) spots.push_back(spot_of("most_growth", "gained", gained));
  if (growth[lost] <= -kLeastChange) spots.push_back(spot_of("most_decline", "lost", lost));
  // With two functions both changes are equal, and rounding must not decide.
  if (growth[gained] + growth[lost] < -1e-9) std::ranges::reverse(spots);
  return spots;
}

}  // namespace
}  // namespace flame_spots

std::vector<HotSpot> find_hot_spots(const Flame& flame) {
  using namespace flame_spots;
  std::vector<HotSpot> spots;
  if (flame.total <= 0) return spots;
  const Awake awake(flame, flame.weights);
  if (flame.baseline) spots = largest_changes(flame, awake);
  for (const auto rule : {idle_device, hot_path, most_self}) {
    if (auto spot = rule(flame, awake)) spots.push_back(std::move(*spot));
  }
  return spots;
}

}  // namespace rlinsight
