#include "op_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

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

// Whether the run has a NaN or an infinity that the baseline lacks. False if the baseline has a NaN, since
// its Max and Min are then unknown.
bool has_new_non_finite(const Statistics& run, const Statistics& baseline) {
  if (baseline.has_nan()) return false;
  return run.has_nan() || (std::isinf(run.max) && run.max != baseline.max) ||
         (std::isinf(run.min) && run.min != baseline.min);
}

// Of Max, Min and Mean. These are often near 0, so they are measured against the largest magnitude.
double range_error(const Statistics& run, const Statistics& baseline) {
  double apart = std::max(std::abs(run.max - baseline.max), std::abs(run.min - baseline.min));
  if (run.has_mean && baseline.has_mean && std::isfinite(run.mean - baseline.mean))
    apart = std::max(apart, std::abs(run.mean - baseline.mean));
  const double scale = baseline.magnitude() == 0 ? 1 : baseline.magnitude();
  return std::min(apart / scale, std::numeric_limits<double>::max());
}

// Whether the output is the baseline's with the other sign, which keeps its Norm. Random numbers can mirror
// Max and Min by chance, but hardly Mean as well. A result far below its inputs is what cancellation leaves,
// and has either sign.
bool is_negated(ValuePair values, double input_error, double input_magnitude) {
  constexpr double kVisible = 0.02;
  const Statistics& ours = values.run->statistics;
  const Statistics& theirs = values.baseline->statistics;
  Statistics mirrored = ours;
  mirrored.max = -ours.min;
  mirrored.min = -ours.max;
  mirrored.mean = -ours.mean;
  const double error = range_error(ours, theirs);
  const double mirror_error = range_error(mirrored, theirs);
  // In float16 a small Mean rounds to 0, and then only an exact mirror image tells.
  const bool mean_flips = theirs.mean == 0
                              ? mirror_error == 0 && ours.norm == theirs.norm
                              : std::abs(ours.mean + theirs.mean) <= kVisible * std::abs(theirs.mean);
  return mean_flips && error > kVisible && error > kGrowthFactor * std::max(input_error, mirror_error) &&
         theirs.magnitude() > kVisible * input_magnitude;
}

// Ranks the non-finite inputs as the cause of a non-finite output: NaN before infinity, and a tensor before a
// scalar, since norm(x, inf) is finite if x is.
int weight_as_cause(const OpValue* value) {
  return value == nullptr ? 0 : 1 + (value->statistics.has_nan() ? 2 : 0) + (value->is_tensor ? 1 : 0);
}

bool is_result(const OpValue& value) { return value.is_output && value.is_tensor && !value.is_garbage; }

// The first rule that a value breaks on its own.
std::optional<Rule> rule_broken_by(const OpValue& run, const OpValue& baseline, const NamePool& names) {
  if (run.is_tensor != baseline.is_tensor) return Rule::Dtype;
  if (!run.is_tensor)
    return !run.is_output && scalars_differ(run, baseline, names) ? std::optional(Rule::Scalar)
                                                                  : std::nullopt;
  if (run.form != baseline.form) return Rule::Shape;
  if (run.type != baseline.type) return Rule::Dtype;
  if (has_new_non_finite(run.statistics, baseline.statistics)) return Rule::NonFinite;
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

std::string describe_inputs(const OpComparison& comparison, const NamePool& names) {
  const WorstError& input = comparison.input;
  const WorstError& range = comparison.input_range;
  if (!input.error) return "and it has no input to compare";
  if (*input.error >= kAgreeingError)
    return fmt::format("and {} was already off by {}", names[input.values.run->name],
                       error_text(*input.error));
  const std::string within = error_text(std::max(*input.error, 1e-4));
  // Equal Norms would otherwise suggest that the op itself is at fault.
  if (range.error > kAgreeingError)
    return fmt::format(
        "and its inputs differ too: their Norms agree within {}, but the Max, Min or Mean of {} is off by {}",
        within, names[range.values.run->name], error_text(*range.error));
  return "although its inputs' Norms agree within " + within;
}

std::optional<ValuePair> negated_output(const RecordedOp& run, const std::vector<const OpValue*>& theirs,
                                        const WorstError& input_range) {
  if (!input_range.error) return std::nullopt;
  // Of the first input, since later ones may be indices.
  const auto first = std::ranges::find_if(run.values, [](const OpValue& value) {
    return value.is_tensor && !value.is_output && !value.is_garbage;
  });
  for (std::size_t position = 0; position < run.values.size(); ++position) {
    const ValuePair values{&run.values[position], theirs[position]};
    if (values.run->is_output && values.baseline != nullptr && tensor_error(values) &&
        is_negated(values, *input_range.error, first->statistics.magnitude()))
      return values;
  }
  return std::nullopt;
}

}  // namespace

NonFiniteCheck check_finite(const RecordedOp& op) {
  NonFiniteCheck check;
  for (const OpValue& value : op.values) {
    if (value.is_garbage || value.statistics.is_finite()) continue;
    const OpValue*& worst = value.is_output ? check.output : check.input;
    if (weight_as_cause(&value) > weight_as_cause(worst)) worst = &value;
  }
  const bool given_nan = check.input != nullptr && check.input->statistics.has_nan();
  check.has_nan = check.output != nullptr && check.output->statistics.has_nan();
  check.makes_nan = check.has_nan && !given_nan;
  if (check.input == nullptr) {
    check.origin = is_collective(op.key) ? Origin::Received : Origin::Made;
  } else if (check.input->is_tensor || (given_nan && !fills_with_scalar(op.key))) {
    check.origin = Origin::Inherited;
  } else {
    check.origin = check.makes_nan ? Origin::Made : Origin::Requested;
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

std::vector<const OpValue*> counterparts(const RecordedOp& own, const RecordedOp& other) {
  std::vector<const OpValue*> found(own.values.size());
  if (std::ranges::equal(own.values, other.values, {}, &OpValue::name, &OpValue::name)) {
    std::ranges::transform(other.values, found.begin(), [](const OpValue& value) { return &value; });
    return found;
  }
  std::unordered_map<NameId, const OpValue*> by_name(other.values.size());
  for (const OpValue& value : other.values) by_name.emplace(value.name, &value);
  std::ranges::transform(own.values, found.begin(),
                         [&](const OpValue& value) { return by_name[value.name]; });
  return found;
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
  // Against a baseline of 0, the absolute difference is used.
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
  const std::vector<const OpValue*> theirs = counterparts(run, baseline);
  for (std::size_t position = 0; position < run.values.size(); ++position) {
    const OpValue& value = run.values[position];
    const OpValue* other = theirs[position];
    if (other == nullptr && is_result(value)) consider(Rule::Dtype, {&value, nullptr});
    if (other == nullptr || value.is_garbage || other->is_garbage) continue;
    consider(rule_broken_by(value, *other, names), {&value, other});
    const auto error = tensor_error({&value, other});
    WorstError& worst = value.is_output ? result.output : result.input;
    if (error > worst.error) worst = {error, {&value, other}};
    if (!error) continue;
    const double of_range = range_error(value.statistics, other->statistics);
    if (value.is_output) {
      result.largest_error = std::max({result.largest_error.value_or(0), *error, of_range});
    } else if (of_range > result.input_range.error) {
      result.input_range = {of_range, {&value, other}};
    }
  }
  if (const auto negated = negated_output(run, theirs, result.input_range)) consider(Rule::Sign, *negated);
  const std::vector<const OpValue*> ours = counterparts(baseline, run);
  for (std::size_t position = 0; position < ours.size(); ++position) {
    if (ours[position] == nullptr && is_result(baseline.values[position]))
      consider(Rule::Dtype, {nullptr, &baseline.values[position]});
  }
  consider(rule_of_errors(result.input.error.value_or(0), result.output.error.value_or(0)),
           result.output.values);
  return result;
}

std::string describe(const NonFiniteCheck& check, const NamePool& names) {
  const std::string fact =
      fmt::format("{} has {}", names[check.output->name], non_finite_word(check.output->statistics));
  if (check.makes_nan && check.input != nullptr)
    return fmt::format("{}, although no input has NaN; {} has {}", fact, names[check.input->name],
                       non_finite_word(check.input->statistics));
  if (check.origin == Origin::Doubtful)
    return fact +
           ", but its finite inputs are too small to give that and no later op reads it, so the statistic "
           "itself may be wrong";
  if (check.is_impossible)
    return fact +
           ", which the op made from finite inputs that are too small to overflow: suspect the kernel or "
           "overwritten memory";
  if (check.origin == Origin::Made) return fact + ", which the op made from finite inputs";
  if (check.origin == Origin::Received)
    return fact + ", although this rank's inputs were finite: another rank sent it, or the sum overflowed";
  if (check.origin == Origin::Inherited)
    return fmt::format("{}, inherited from {}", fact, names[check.input->name]);
  return fmt::format("{}, which the argument {} asks for{}", fact, names[check.input->name],
                     check.has_nan ? "" : ", as in a mask");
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
  if (comparison.culprit.run == nullptr)
    return fmt::format("{} is missing, where the baseline returns a tensor",
                       names[comparison.culprit.baseline->name]);
  if (comparison.culprit.baseline == nullptr)
    return fmt::format("{} is a tensor, where the baseline returns none",
                       names[comparison.culprit.run->name]);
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
    case Rule::Sign:
      return fmt::format(
          "{} has the other sign: it runs from {:.5g} to {:.5g}, and the baseline's from {:.5g} to {:.5g}",
          names[ours.name], ours.statistics.min, ours.statistics.max, theirs.statistics.min,
          theirs.statistics.max);
    case Rule::NonFinite:
      return fmt::format(
          "{} has {} where the baseline {}", names[ours.name], non_finite_word(ours.statistics),
          theirs.statistics.is_finite() ? "is finite"
                                        : fmt::format("has {}", non_finite_word(theirs.statistics)));
    default:
      return fmt::format("{}, {}", describe_sizes(comparison.culprit, names),
                         describe_inputs(comparison, names));
  }
}

}  // namespace rlinsight::precision
