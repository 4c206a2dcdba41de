#include "op_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "op_kinds.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

constexpr double kGrowthFactor = 10;
// Floats such as a clipping factor are computed from tensors, and carry their rounding.
constexpr double kScalarRounding = 1e-3;

bool can_use_norm(ValuePair values) {
  const auto usable = [](const Statistics& one) { return one.has_norm && std::isfinite(one.norm); };
  return usable(values.run->statistics) && usable(values.baseline->statistics);
}

bool names_a_device(std::string_view text) {
  text = text.substr(0, text.find(':'));
  return text == "cpu" || text == "cuda" || text == "npu";
}

bool scalars_differ(const OpValue& run, const OpValue& baseline, const NamePool& names) {
  if (run.form == baseline.form || names[run.type] == "torch.device" || names_a_device(names[run.form]))
    return false;
  if (!run.statistics.has_range || !baseline.statistics.has_range) return true;
  const double slack = contains(names[run.type], "float") && baseline.statistics.is_finite()
                           ? kScalarRounding * baseline.statistics.magnitude()
                           : 0;
  return !(std::abs(run.statistics.max - baseline.statistics.max) <= slack);
}

template <typename Value>
bool both_known_and_unequal(const std::optional<Value>& left, const std::optional<Value>& right) {
  return left && right && left != right;
}

// The first rule that a value breaks on its own.
std::optional<Rule> rule_broken_by(const OpValue& run, const OpValue& baseline, const NamePool& names) {
  if (run.is_tensor != baseline.is_tensor) return Rule::Dtype;
  if (!run.is_tensor)
    return !run.is_output && scalars_differ(run, baseline, names) ? std::optional(Rule::Scalar)
                                                                  : std::nullopt;
  if (run.form != baseline.form) return Rule::Shape;
  if (run.type != baseline.type) return Rule::Dtype;
  if (!run.statistics.is_finite() && baseline.statistics.is_finite()) return Rule::NonFinite;
  if (both_known_and_unequal(run.requires_grad, baseline.requires_grad)) return Rule::RequiresGrad;
  if (both_known_and_unequal(run.checksum, baseline.checksum)) return Rule::Checksum;
  return std::nullopt;
}

std::optional<Rule> rule_of_errors(double input, double output) {
  if (input < kAgreeingError && output > kDivergedError) return Rule::NormJump;
  // Without the floor, rounding that grows from 1e-8 to 1e-6 would count.
  if (output > kAgreeingError && output > kGrowthFactor * input) return Rule::NormGrowth;
  return std::nullopt;
}

std::string_view non_finite_word(const Statistics& statistics) {
  if (statistics.has_nan()) return "NaN";
  return std::isinf(statistics.max) && statistics.max > 0 ? "infinity" : "-infinity";
}

std::string error_text(double error) {
  if (error >= 100) return fmt::format("{:.3g} times", error);
  return error >= 0.9995 ? fmt::format("{:.0f}%", 100 * error) : fmt::format("{:.3g}%", 100 * error);
}

std::string describe_inputs(const WorstError& input, const NamePool& names) {
  if (!input.error) return "and it has no input to compare";
  if (*input.error < 1e-4) return "although its inputs' Norms agree within 0.01%";
  if (*input.error < kAgreeingError)
    return fmt::format("although its inputs' Norms agree within {}", error_text(*input.error));
  return fmt::format("and {} was already off by {}", names[input.values.run->name], error_text(*input.error));
}

}  // namespace

NonFiniteCheck check_finite(const RecordedOp& op) {
  NonFiniteCheck check;
  for (const OpValue& value : op.values) {
    if (value.is_garbage || value.statistics.is_finite()) continue;
    if (value.is_output && check.output == nullptr) check.output = &value;
    if (value.is_output) check.has_nan = check.has_nan || value.statistics.has_nan();
    // A tensor explains more than a scalar: norm(x, inf) is finite if x is.
    if (!value.is_output && (check.input == nullptr || (value.is_tensor && !check.input->is_tensor)))
      check.input = &value;
  }
  if (check.input != nullptr) {
    check.origin =
        check.input->is_tensor || check.input->statistics.has_nan() ? Origin::Inherited : Origin::Requested;
  } else if (is_collective(op.key)) {
    check.origin = Origin::Received;
  }
  return check;
}

std::optional<double> output_magnitude(const RecordedOp& op) {
  std::optional<double> largest;
  for (const OpValue& value : op.values) {
    if (value.is_output && value.is_tensor && !value.is_garbage && value.statistics.has_range &&
        value.statistics.is_finite())
      largest = std::max(largest.value_or(0), value.statistics.magnitude());
  }
  return largest;
}

const OpValue* counterpart(const RecordedOp& other, const OpValue& value, std::size_t position) {
  if (position < other.values.size() && other.values[position].name == value.name)
    return &other.values[position];
  const auto found = std::ranges::find(other.values, value.name, &OpValue::name);
  return found == other.values.end() ? nullptr : &*found;
}

std::optional<double> tensor_error(ValuePair values) {
  for (const OpValue* value : {values.run, values.baseline}) {
    if (!value->is_tensor || value->is_garbage || !value->statistics.has_range ||
        !value->statistics.is_finite())
      return std::nullopt;
  }
  const bool by_norm = can_use_norm(values);
  const double ours = by_norm ? values.run->statistics.norm : values.run->statistics.magnitude();
  const double theirs = by_norm ? values.baseline->statistics.norm : values.baseline->statistics.magnitude();
  // Nothing is relative to zero, so the difference itself counts there.
  const double error = std::abs(theirs == 0 ? ours : (ours - theirs) / theirs);
  return std::min(error, std::numeric_limits<double>::max());
}

OpComparison compare_ops(const RecordedOp& run, const RecordedOp& baseline, const NamePool& names) {
  OpComparison result;
  const auto consider = [&result](std::optional<Rule> rule, ValuePair values) {
    if (!rule || (result.rule && result.rule <= rule)) return;
    result.rule = rule;
    result.culprit = values;
  };
  for (std::size_t position = 0; position < run.values.size(); ++position) {
    const OpValue& value = run.values[position];
    const OpValue* other = counterpart(baseline, value, position);
    if (other == nullptr || value.is_garbage || other->is_garbage) continue;
    consider(rule_broken_by(value, *other, names), {&value, other});
    WorstError& worst = value.is_output ? result.output : result.input;
    if (const auto error = tensor_error({&value, other}); error > worst.error)
      worst = {error, {&value, other}};
  }
  consider(rule_of_errors(result.input.error.value_or(0), result.output.error.value_or(0)),
           result.output.values);
  return result;
}

std::string describe(const NonFiniteCheck& check, const NamePool& names) {
  const std::string fact =
      fmt::format("{} has {}", names[check.output->name], non_finite_word(check.output->statistics));
  if (check.origin == Origin::Made) return fact + ", which the op made from finite inputs";
  if (check.origin == Origin::Received)
    return fact + ", although this rank's inputs were finite: another rank sent it, or the sum overflowed";
  if (check.origin == Origin::Inherited)
    return fmt::format("{}, inherited from {}", fact, names[check.input->name]);
  return fmt::format("{}, which the argument {} asks for, as in a mask", fact, names[check.input->name]);
}

std::string describe_sizes(ValuePair values, const NamePool& names) {
  const Statistics& ours = values.run->statistics;
  const Statistics& theirs = values.baseline->statistics;
  const bool by_norm = can_use_norm(values);
  return fmt::format("{} has {} {:.5g} against the baseline's {:.5g}", names[values.run->name],
                     by_norm ? "Norm" : "magnitude", by_norm ? ours.norm : ours.magnitude(),
                     by_norm ? theirs.norm : theirs.magnitude());
}

std::string describe(const OpComparison& comparison, const NamePool& names) {
  const OpValue& ours = *comparison.culprit.run;
  const OpValue& theirs = *comparison.culprit.baseline;
  const auto differs = [&](std::string_view what, NameId left, NameId right) {
    return fmt::format("{} has {} {} against the baseline's {}", names[ours.name], what,
                       shortened(names[left], 80), shortened(names[right], 80));
  };
  switch (*comparison.rule) {
    case Rule::Shape:
      return differs("shape", ours.form, theirs.form);
    case Rule::Dtype:
      return differs("type", ours.type, theirs.type);
    case Rule::Scalar:
      return differs("the value", ours.form, theirs.form);
    case Rule::Checksum:
      return differs("checksum", *ours.checksum, *theirs.checksum);
    case Rule::RequiresGrad:
      return fmt::format("{} has requires_grad={}, unlike the baseline's", names[ours.name],
                         *ours.requires_grad);
    case Rule::NonFinite:
      return fmt::format("{} has {} where the baseline is finite", names[ours.name],
                         non_finite_word(ours.statistics));
    default:
      return fmt::format("{}, {}", describe_sizes(comparison.culprit, names),
                         describe_inputs(comparison.input, names));
  }
}

}  // namespace rlinsight::precision
