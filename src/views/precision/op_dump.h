#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/name_pool.h"

// What msprobe recorded about the ops of one step, stage and rank.
namespace rlinsight::precision {

struct DumpId {
  std::string file;  // relative to input.path or baseline.path
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> inner_step;  // msprobe's own
  std::optional<std::string> stage;
  std::optional<std::int64_t> rank;
};

// A tensor's statistics, or a number as its own maximum and minimum. Those not recorded are 0.
struct Statistics {
  double max = 0;
  double min = 0;
  double mean = 0;
  double norm = 0;
  bool has_range = false;
  bool has_mean = false;
  bool has_norm = false;

  // Only Max and Min are tested: in float16, Mean and Norm overflow on finite values.
  [[nodiscard]] bool is_finite() const { return std::isfinite(max) && std::isfinite(min); }
  [[nodiscard]] bool has_nan() const { return std::isnan(max) || std::isnan(min); }
  [[nodiscard]] double magnitude() const { return std::fmax(std::abs(max), std::abs(min)); }
};

// One argument or result of an op.
struct OpValue {
  Statistics statistics;
  NameId name = 0;  // "input.0", "kwargs.mask", "parameters.weight", "output.1.0"
  NameId type = 0;  // a tensor's dtype, or "int", "slice", ...
  NameId form = 0;  // a tensor's shape, or any other value's text
  std::optional<NameId> checksum;
  std::optional<bool> requires_grad;
  bool is_tensor = false;
  bool is_output = false;
  bool is_garbage = false;  // uninitialised or about to be overwritten; set by the analysis
};

struct RecordedOp {
  std::string key;  // "Functional.linear.5.forward"
  std::vector<OpValue> values;
};

// Two dumps that are compared share one NamePool, so that equal ids mean equal texts.
struct OpDump {
  std::vector<RecordedOp> ops;  // in recording order
  bool has_statistics = false;
  bool incomplete = false;
  bool synthetic = false;
};

}  // namespace rlinsight::precision
