// The arithmetic and the memory traffic that one call of an operator needs, from its shape.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rlinsight/trace/shape.h"

namespace rlinsight {

// `batch` times [m, k] x [k, n].
struct Product {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;

  bool operator==(const Product&) const = default;
};

struct OperatorCost {
  double flops = 0;
  // Each input read once and each output written once. None if an operand's type was not recorded.
  std::optional<double> bytes;
  DataType type = DataType::Unknown;  // of the numbers that it multiplies
  bool on_matrix_units = false;       // a product, attention or a convolution
  // The shape does not fix the work, as for packed sequences of unknown lengths. `flops` is the least it can
  // be.
  bool is_least = false;
  std::optional<double> most_flops;  // the most that it can then be, if anything bounds it
  std::optional<Product> product;

  // What is known to make kernels slow.
  std::optional<std::int64_t> unaligned;  // a matrix's contiguous extent that is no multiple of 16 bytes
  std::optional<std::int64_t> sequence;   // of attention: the most queries or keys in one sequence
  bool is_strided = false;                // an elementwise operand is broadcast, or not contiguous
  bool mixes_types = false;               // elementwise operands differ in type

  bool operator==(const OperatorCost&) const = default;
};

// Nothing if there is no model of the operator, or its shape lacks what the model needs.
std::optional<OperatorCost> cost_of_operator(std::string_view name, const Shape& shape);

// The same for an Ascend kernel, by its own inputs and outputs.
std::optional<OperatorCost> cost_of_kernel(std::string_view name, const Shape& shape);

}  // namespace rlinsight
