#include "alignment.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

// "Tensor.add.3.forward" in its parts.
struct CallKey {
  std::string_view function;
  std::int64_t number = 0;
  std::string_view direction;
};

std::optional<CallKey> split_call_key(std::string_view key) {
  const std::size_t last = key.rfind('.');
  const std::size_t middle = key.substr(0, last).rfind('.');
  if (middle == std::string_view::npos) return std::nullopt;
  const auto number = parse_integer(key.substr(middle + 1, last - middle - 1));
  if (!number) return std::nullopt;
  return CallKey{key.substr(0, middle), *number, key.substr(last + 1)};
}

// What tells one call of a function from the next. Outputs are no part of it, or a wrong result could be
// explained away as a surplus call.
struct CallSketch {
  std::int64_t number = 0;
  std::uint64_t shapes = 0;
  double size = 0;          // of the inputs
  std::size_t follows = 0;  // a hash of the function called before it
};

using CallsByFunction = std::unordered_map<std::string_view, std::vector<CallSketch>>;

CallsByFunction forward_calls(const OpDump& dump) {
  CallsByFunction calls;
  std::string_view previous;
  for (const RecordedOp& op : dump.ops) {
    const auto key = split_call_key(op.key);
    if (!key || key->direction != "forward") continue;
    CallSketch sketch{.number = key->number, .follows = std::hash<std::string_view>()(previous)};
    for (const OpValue& value : op.values) {
      if (!value.is_tensor || value.is_output) continue;
      sketch.shapes = sketch.shapes * 1'000'003 + value.form + 1;
      const double size = value.statistics.has_norm ? value.statistics.norm : value.statistics.magnitude();
      if (!value.is_garbage && std::isfinite(size)) sketch.size += size;
    }
    calls[key->function].push_back(sketch);
    previous = key->function;
  }
  return calls;
}

double pairing_cost(const CallSketch& left, const CallSketch& right) {
  const double larger = std::max(left.size, right.size);
  const double apart = left.size == right.size ? 0 : std::fmin(1, std::abs(left.size - right.size) / larger);
  return apart + (left.shapes != right.shapes ? 2 : 0) + (left.follows != right.follows ? 0.25 : 0) +
         (left.number != right.number ? 0.001 : 0);
}

// For each call of `fewer`, its partner in `more`, in the same order and at the least total cost.
std::vector<std::size_t> cheapest_partners(const std::vector<CallSketch>& fewer,
                                           const std::vector<CallSketch>& more) {
  const std::size_t width = more.size() - fewer.size() + 1;
  // cost[s]: of pairing the calls so far, having passed over at most s calls of `more`.
  std::vector<double> cost(width, 0);
  std::vector<bool> passed_fewer(fewer.size() * width);
  for (std::size_t call = 0; call < fewer.size(); ++call) {
    for (std::size_t passed = 0; passed < width; ++passed) {
      cost[passed] += pairing_cost(fewer[call], more[call + passed]);
      if (passed == 0 || cost[passed] < cost[passed - 1]) continue;
      cost[passed] = cost[passed - 1];
      passed_fewer[call * width + passed] = true;
    }
  }
  std::vector<std::size_t> partners(fewer.size());
  for (std::size_t call = fewer.size(), passed = width - 1; call-- > 0;) {
    while (passed_fewer[call * width + passed]) --passed;
    partners[call] = call + passed;
  }
  return partners;
}

// From the run's call numbers to the baseline's, for the functions whose numbers cannot be trusted.
using Renumbering = std::unordered_map<std::string_view, std::unordered_map<std::int64_t, std::int64_t>>;

Renumbering renumber_calls(const OpDump& run, const OpDump& baseline) {
  constexpr std::size_t kMostPairings = 50'000'000;
  Renumbering renumbering;
  // Calls that damage took away renumber nothing.
  if (run.incomplete || baseline.incomplete) return renumbering;
  const CallsByFunction baseline_calls = forward_calls(baseline);
  for (const auto& [function, ours] : forward_calls(run)) {
    const auto found = baseline_calls.find(function);
    if (found == baseline_calls.end() || found->second.size() == ours.size()) continue;
    const bool run_has_fewer = ours.size() < found->second.size();
    const auto& fewer = run_has_fewer ? ours : found->second;
    const auto& more = run_has_fewer ? found->second : ours;
    if (fewer.size() * (more.size() - fewer.size() + 1) > kMostPairings) continue;
    const std::vector<std::size_t> partners = cheapest_partners(fewer, more);
    auto& numbers = renumbering[function];
    for (std::size_t call = 0; call < fewer.size(); ++call) {
      const std::int64_t partner = more[partners[call]].number;
      numbers[run_has_fewer ? fewer[call].number : partner] = run_has_fewer ? partner : fewer[call].number;
    }
  }
  return renumbering;
}

// Empty for a surplus call.
std::string key_in_baseline(const std::string& key, const Renumbering& renumbering) {
  const auto call = split_call_key(key);
  const auto numbers = call ? renumbering.find(call->function) : renumbering.end();
  if (numbers == renumbering.end()) return key;
  const auto number = numbers->second.find(call->number);
  return number == numbers->second.end()
             ? ""
             : fmt::format("{}.{}.{}", call->function, number->second, call->direction);
}

}  // namespace

std::vector<std::optional<std::size_t>> align_ops(const OpDump& run, const OpDump& baseline) {
  std::unordered_map<std::string_view, std::size_t> unmatched(baseline.ops.size());
  for (std::size_t index = 0; index < baseline.ops.size(); ++index)
    unmatched.emplace(baseline.ops[index].key, index);
  const Renumbering renumbering = renumber_calls(run, baseline);
  std::vector<std::optional<std::size_t>> partners(run.ops.size());
  for (std::size_t index = 0; index < run.ops.size(); ++index) {
    if (const auto node = unmatched.extract(key_in_baseline(run.ops[index].key, renumbering)))
      partners[index] = node.mapped();
  }
  return partners;
}

}  // namespace rlinsight::precision
