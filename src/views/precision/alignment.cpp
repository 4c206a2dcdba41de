#include "alignment.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <unordered_map>

#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

// "Tensor.add.3.forward" or "Module.fc.Linear.forward.3" in its parts.
struct CallKey {
  std::string_view function;
  std::int64_t number = 0;
  std::string_view direction;
  bool number_is_last = false;
};

std::optional<CallKey> split_call_key(std::string_view key) {
  const std::size_t last = key.rfind('.');
  const std::size_t middle = key.substr(0, last).rfind('.');
  if (middle == std::string_view::npos) return std::nullopt;
  const std::string_view inner = key.substr(middle + 1, last - middle - 1);
  const std::string_view outer = key.substr(last + 1);
  const bool number_is_last = inner == "forward" || inner == "backward";
  const auto number = parse_integer(number_is_last ? outer : inner);
  if (!number) return std::nullopt;
  return CallKey{key.substr(0, middle), *number, number_is_last ? inner : outer, number_is_last};
}

// What tells one call of a function from the next. It leaves out the outputs, or a call with a wrong result
// could be skipped as an extra call instead of being reported.
struct CallSignature {
  std::int64_t number = 0;
  std::uint64_t shapes = 0;
  double size = 0;          // of the inputs
  std::size_t follows = 0;  // a hash of the function called before it
};

using Calls = std::vector<CallSignature>;
using CallsByFunction = std::unordered_map<std::string_view, Calls>;
// For each call of the run, its position among the baseline's calls.
using CallPartners = std::vector<std::optional<std::size_t>>;

constexpr std::size_t kMostPairings = 50'000'000;
// The cost of skipping a call. It is above any pairing_cost, so that one call that differs is compared and
// not skipped.
constexpr double kShiftCost = 3.3;

CallsByFunction forward_calls(const OpDump& dump) {
  CallsByFunction calls;
  std::string_view previous;
  for (const RecordedOp& op : dump.ops) {
    const auto key = split_call_key(op.key);
    if (!key || key->direction != "forward") continue;
    CallSignature signature{.number = key->number, .follows = std::hash<std::string_view>()(previous)};
    for (const OpValue& value : op.values) {
      if (!value.is_tensor || value.is_output) continue;
      signature.shapes = signature.shapes * 1'000'003 + value.form + 1;
      const double size = value.statistics.has_norm ? value.statistics.norm : value.statistics.magnitude();
      if (!value.is_garbage && std::isfinite(size)) signature.size += size;
    }
    calls[key->function].push_back(signature);
    previous = key->function;
  }
  return calls;
}

double pairing_cost(const CallSignature& left, const CallSignature& right) {
  const double larger = std::max(left.size, right.size);
  const double apart = left.size == right.size ? 0 : std::fmin(1, std::abs(left.size - right.size) / larger);
  return apart + (left.shapes != right.shapes ? 2 : 0) + (left.follows != right.follows ? 0.25 : 0) +
         (left.number != right.number ? 0.001 : 0);
}

// For each call of `fewer`, its partner in `more`, in the same order and at the least total cost.
std::vector<std::size_t> cheapest_partners(const std::vector<CallSignature>& fewer,
                                           const std::vector<CallSignature>& more) {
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

// Leaves out only as many calls as one side has too many. Equal counts are paired in order.
std::optional<CallPartners> pair_by_counts(const Calls& ours, const Calls& theirs) {
  const bool run_has_fewer = ours.size() < theirs.size();
  const Calls& fewer = run_has_fewer ? ours : theirs;
  const Calls& more = run_has_fewer ? theirs : ours;
  if (fewer.size() * (more.size() - fewer.size() + 1) > kMostPairings) return std::nullopt;
  const std::vector<std::size_t> found = cheapest_partners(fewer, more);
  CallPartners partners(ours.size());
  for (std::size_t call = 0; call < fewer.size(); ++call)
    partners[run_has_fewer ? call : found[call]] = run_has_fewer ? found[call] : call;
  return partners;
}

// Which dumps are cut off. The other side's last calls then have no partner, and skipping them costs nothing.
struct Truncation {
  bool run = false;
  bool baseline = false;

  [[nodiscard]] bool any() const { return run || baseline; }
  [[nodiscard]] bool may_end(bool run_done, bool baseline_done) const {
    return (run_done && (baseline_done || run)) || (baseline_done && baseline);
  }
};

enum class Move : std::uint8_t { Pair, SkipOurs, SkipTheirs };
constexpr double kNever = std::numeric_limits<double>::infinity();

// The cheapest last move that uses up `row` calls of ours and `column` of theirs, given each move's start.
std::pair<double, Move> cheapest_move(const Calls& ours, const Calls& theirs, std::size_t row,
                                      std::size_t column, const std::vector<double>& cost, std::size_t lane,
                                      double gap) {
  std::pair best{row + column == 0 ? 0 : kNever, Move::Pair};
  if (row > 0 && column > 0) best.first = cost[lane] + pairing_cost(ours[row - 1], theirs[column - 1]);
  if (row > 0) best = std::min(best, {cost[lane + 1] + gap, Move::SkipOurs});
  if (column > 0 && lane > 0) best = std::min(best, {cost[lane - 1] + gap, Move::SkipTheirs});
  return best;
}

// The cheapest pairing in order that may leave out calls of both sides: an edit distance within a band.
std::optional<CallPartners> pair_with_gaps(const Calls& ours, const Calls& theirs, Truncation truncated) {
  constexpr std::size_t kSlack = 16;
  const std::size_t common = std::min(ours.size(), theirs.size());
  const std::size_t behind = kSlack + (truncated.baseline ? 0 : ours.size() - common);
  const std::size_t ahead = kSlack + (truncated.run ? 0 : theirs.size() - common);
  const std::size_t width = behind + ahead + 1;
  if (ours.size() * width > kMostPairings) return std::nullopt;
  // If neither dump is cut off, skipping a call on one side forces a skip on the other, so each costs half.
  const double gap = truncated.any() ? kShiftCost : kShiftCost / 2;
  // cost[lane]: of the first `row` calls of ours against the first `row + lane - behind` of theirs.
  std::vector<double> cost(width + 1, kNever);
  std::vector<Move> moves((ours.size() + 1) * width);
  std::tuple<double, std::size_t, std::size_t> end{kNever, 0, 0};
  for (std::size_t row = 0; row <= ours.size(); ++row) {
    for (std::size_t lane = behind - std::min(behind, row); lane < width; ++lane) {
      const std::size_t column = row + lane - behind;
      if (column > theirs.size()) break;
      std::tie(cost[lane], moves[row * width + lane]) =
          cheapest_move(ours, theirs, row, column, cost, lane, gap);
      if (truncated.may_end(row == ours.size(), column == theirs.size()))
        end = std::min(end, {cost[lane], row, column});
    }
  }
  CallPartners partners(ours.size());
  for (auto [total, row, column] = end; row > 0 && column > 0;) {
    const Move move = moves[row * width + column + behind - row];
    if (move != Move::SkipTheirs) --row;
    if (move != Move::SkipOurs) --column;
    if (move == Move::Pair) partners[row] = column;
  }
  return partners;
}

bool inputs_agree(const CallSignature& left, const CallSignature& right) {
  return left.shapes == right.shapes && std::abs(left.size - right.size) <= 0.01 * right.size;
}

// Diverged runs may cost a little less when shifted, by chance. So a shift is accepted only if the inputs of
// enough shifted pairs agree to 1%.
bool shift_is_convincing(const Calls& ours, const Calls& theirs, const CallPartners& shifted,
                         const CallPartners& plain) {
  std::size_t changed = 0;
  std::size_t agreeing = 0;
  for (std::size_t call = 0; call < ours.size(); ++call) {
    if (!shifted[call] || shifted[call] == plain[call]) continue;
    ++changed;
    agreeing += inputs_agree(ours[call], theirs[*shifted[call]]) ? 1 : 0;
  }
  // A few suffice, since the runs may truly diverge after the shift.
  constexpr std::size_t kOneIn = 4;
  return agreeing > 0 && kOneIn * agreeing >= changed;
}

// A call that only changed its place is still compared.
void pair_moved_calls(const Calls& ours, const Calls& theirs, CallPartners& partners) {
  std::vector<bool> taken(theirs.size());
  for (const auto& partner : partners) {
    if (partner) taken[*partner] = true;
  }
  std::size_t tries = 0;
  for (std::size_t call = 0; call < ours.size() && tries < kMostPairings; ++call) {
    for (std::size_t other = 0; other < theirs.size() && !partners[call]; ++other, ++tries) {
      if (taken[other] || !inputs_agree(ours[call], theirs[other])) continue;
      partners[call] = other;
      taken[other] = true;
    }
  }
}

// Nothing where the calls' own numbers are the best guide.
std::optional<CallPartners> pair_calls(const Calls& ours, const Calls& theirs, Truncation truncated) {
  // If a dump is cut off, a difference in the number of calls does not mean that one side made extra calls.
  const bool by_counts = !truncated.any() && ours.size() != theirs.size();
  auto counted = by_counts ? pair_by_counts(ours, theirs) : std::nullopt;
  CallPartners plain = counted.value_or(CallPartners(ours.size()));
  double cost = 0;
  for (std::size_t call = 0; call < ours.size(); ++call) {
    if (!counted && call < theirs.size()) plain[call] = call;
    if (plain[call]) cost += pairing_cost(ours[call], theirs[*plain[call]]);
  }
  auto shifted = cost > kShiftCost ? pair_with_gaps(ours, theirs, truncated) : std::nullopt;
  if (!shifted || !shift_is_convincing(ours, theirs, *shifted, plain)) return counted;
  pair_moved_calls(ours, theirs, *shifted);
  return shifted;
}

// From the run's call numbers to the baseline's, for the functions whose numbers cannot be trusted.
using Renumbering = std::unordered_map<std::string_view, std::unordered_map<std::int64_t, std::int64_t>>;

Renumbering renumber_calls(const OpDump& run, const OpDump& baseline) {
  Renumbering renumbering;
  const CallsByFunction baseline_calls = forward_calls(baseline);
  for (const auto& [function, ours] : forward_calls(run)) {
    const auto found = baseline_calls.find(function);
    if (found == baseline_calls.end()) continue;
    const auto partners = pair_calls(ours, found->second, {run.incomplete, baseline.incomplete});
    if (!partners) continue;
    auto& numbers = renumbering[function];
    for (std::size_t call = 0; call < ours.size(); ++call) {
      if (const auto partner = (*partners)[call]) numbers[ours[call].number] = found->second[*partner].number;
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
  if (number == numbers->second.end()) return "";
  return call->number_is_last ? fmt::format("{}.{}.{}", call->function, call->direction, number->second)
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
