#include "op_bounds.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "op_kinds.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

using Operands = std::vector<Statistics>;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

double largest_of_type(std::string_view type) {
  if (type.starts_with("float8")) return 240;
  if (type == "float16" || type == "half") return 65504;
  return std::numeric_limits<float>::max();
}

// "mul" of "mul", "mul_", "__mul__", "__imul__" and "__rmul__". A reflected division swaps its operands, so
// it keeps its name.
std::string_view operation_of(std::string_view api) {
  for (const std::string_view name : {"add", "sub", "mul", "truediv"}) {
    if (api.starts_with("__i") && api.substr(3).starts_with(name)) return name;
    if (api.starts_with("__r") && api.substr(3).starts_with(name) && name != "truediv") return name;
  }
  while (api.starts_with('_')) api.remove_prefix(1);
  while (api.ends_with('_')) api.remove_suffix(1);
  return api;
}

double largest_operand(const Operands& operands) {
  return std::ranges::max_element(operands, {}, &Statistics::magnitude)->magnitude();
}

double bound_of_two(std::string_view operation, const Operands& operands) {
  const Statistics& left = operands[0];
  const Statistics& right = operands[1];
  // The third operand of a sum is alpha, and that of a matrix product the bias.
  const double third = operands.size() > 2 ? operands[2].magnitude() : 0;
  if (is_among(operation, {"add", "sub"}))
    return (left.magnitude() + right.magnitude()) * std::max(third, 1.0);
  if (is_among(operation, {"mul", "multiply"})) return left.magnitude() * right.magnitude();
  if (is_among(operation, {"div", "truediv", "true_divide"}) && (right.min > 0 || right.max < 0))
    return left.magnitude() / std::min(std::abs(right.min), std::abs(right.max));
  // By Cauchy and Schwarz, no sum of products exceeds the product of the Norms.
  if (is_among(operation, {"linear", "matmul", "mm", "bmm"}) && left.has_norm && right.has_norm)
    return left.norm * right.norm + third;
  return kUnbounded;
}

double output_bound(std::string_view key, const Operands& operands) {
  const std::string_view operation = operation_of(forward_api(key));
  if (is_among(operation, {"sigmoid", "tanh", "softmax", "sin", "cos"})) return 1;
  if (operation == "exp") return std::exp(operands.front().max);
  if (only_moves_data(key) ||
      is_among(operation, {"abs", "neg", "relu", "gelu", "silu", "clamp", "cat", "stack"}))
    return largest_operand(operands);
  return operands.size() > 1 ? bound_of_two(operation, operands) : kUnbounded;
}

}  // namespace

bool must_be_finite(const RecordedOp& op, const NamePool& names) {
  Operands operands;
  double limit = kUnbounded;
  for (const OpValue& value : op.values) {
    if (value.is_tensor) limit = std::min(limit, largest_of_type(names[value.type]));
    if (value.is_output || value.is_garbage || !(value.is_tensor || value.statistics.has_range)) continue;
    if (!value.statistics.has_range || !value.statistics.is_finite()) return false;
    operands.push_back(value.statistics);
  }
  // The half leaves room for rounding.
  return !operands.empty() && output_bound(op.key, operands) < limit / 2;
}

}  // namespace rlinsight::precision
