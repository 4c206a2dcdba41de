#pragma once

#include <optional>
#include <string>
#include <vector>

#include "precision.h"

// The checks of one op.
namespace rlinsight::precision {

struct ValuePair {
  const OpValue* run = nullptr;
  const OpValue* baseline = nullptr;
};

struct NonFiniteCheck {
  const OpValue* output = nullptr;  // null when all are finite
  const OpValue* input = nullptr;   // the one that brought it in
  Origin origin = Origin::Made;
  bool has_nan = false;
  bool makes_nan = false;      // it returns NaN, and no input had any
  bool is_impossible = false;  // its inputs are too small to give it
};

struct WorstError {
  std::optional<double> error;
  ValuePair values;
};

struct OpComparison {
  WorstError input;
  WorstError output;
  WorstError input_range;               // of Max, Min and Mean
  std::optional<Rule> rule;             // the first that it breaks
  ValuePair culprit;                    // one is null for an output that only one side has
  std::optional<double> largest_error;  // of any statistic of any output
};

NonFiniteCheck check_finite(const RecordedOp& op);
std::optional<double> output_magnitude(const RecordedOp& op);

// For each value of `own`, the value of the same name in `other`, or null.
std::vector<const OpValue*> counterparts(const RecordedOp& own, const RecordedOp& other);

// |run - baseline| / baseline of Norm, or of the largest magnitude where Norm is missing or has overflowed.
std::optional<double> tensor_error(ValuePair values);

// Applies every rule but Drift, which depends on the ops before it.
OpComparison compare_ops(const RecordedOp& run, const RecordedOp& baseline, const NamePool& names);

// Clauses for people, which start with a value's name.
std::string describe(const NonFiniteCheck& check, const NamePool& names);
std::string describe(const OpComparison& comparison, const NamePool& names);
std::string describe_sizes(ValuePair values, const NamePool& names);

}  // namespace rlinsight::precision
