#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "op_dump.h"

namespace rlinsight::precision {

// msprobe's limits on the relative error of Norm.
inline constexpr double kAgreeingError = 0.1;
inline constexpr double kDivergedError = 0.5;

// Where an op's NaN or infinity comes from.
enum class Origin : std::uint8_t {
  Made,       // its inputs were finite
  Inherited,  // from an input tensor
  Requested,  // by a scalar argument, as for a mask
  Received,   // in a collective whose own input was finite
  Doubtful,   // its inputs are too small to give it, and no later op reads it
};

// Why an op differs from the baseline's. The last three are warnings, and the others errors.
enum class Rule : std::uint8_t {
  Shape,
  Dtype,
  Scalar,
  NonFinite,
  NormJump,
  RequiresGrad,
  Checksum,
  NormGrowth,
  Sign,
  Drift
};

// The worst that is known about an op, in rising order.
enum class Status : std::uint8_t { Fine, Exempt, BaselineOnly, RunOnly, Warning, Error, NonFinite };

std::string_view origin_name(Origin origin);
std::string_view rule_name(Rule rule);
std::string_view status_name(Status status);
inline bool is_error(Rule rule) { return rule < Rule::NormGrowth; }

// "step 2, actor_update, rank 1"; the file where the folders tell nothing.
std::string dump_label(const DumpId& id);

struct NonFiniteOp {
  std::string op;
  std::size_t index = 0;  // in recording order
  Origin origin = Origin::Made;
  std::string reason;
};

struct DivergentOp {
  std::string op;
  std::size_t index = 0;
  std::string baseline_op;
  Rule rule = Rule::NormJump;
  bool is_collective = false;
  std::optional<double> input_error;
  std::optional<double> output_error;
  std::string reason;
};

struct OpCounts {
  std::size_t ops = 0;
  std::size_t non_finite = 0;
  std::size_t nan = 0;
  std::size_t compared = 0;
  std::size_t divergent = 0;  // errors and warnings
  std::size_t errors = 0;
  std::size_t run_only = 0;
  std::size_t baseline_only = 0;
  std::size_t baseline_non_finite = 0;  // where the run is finite
  std::optional<double> max_error;
};

struct ShownSide {
  std::string text;  // "float16 [4,128]", "int 3"
  std::optional<Statistics> statistics;
};

struct ShownValue {
  std::string name;
  std::optional<ShownSide> run;
  std::optional<ShownSide> baseline;
  std::optional<double> error;
  bool is_garbage = false;
  bool is_culprit = false;
};

// A row of the page's table.
struct ShownOp {
  std::string op;
  std::size_t index = 0;    // for an op that only the baseline has, of the run's op before it
  std::string baseline_op;  // where it has another name there
  Status status = Status::Fine;
  std::string reason;
  std::optional<double> input_error;
  std::optional<double> output_error;
  std::optional<double> magnitude;  // the largest finite output
  std::vector<ShownValue> values;
  std::size_t values_left_out = 0;
};

struct Bounds {
  double low = 0;
  double high = 0;
};

// Neighbouring ops, folded for the chart.
struct OpBin {
  std::optional<Bounds> error;
  std::optional<Bounds> magnitude;
  Status status = Status::Fine;
};

struct PageDetail {
  std::vector<ShownOp> rows;  // by index
  std::size_t ops_per_bin = 0;
  std::vector<OpBin> bins;  // empty when every op has a row
};

struct DumpResult {
  DumpId id;
  std::optional<std::string> baseline_file;
  OpCounts counts;
  std::optional<NonFiniteOp> first_non_finite;
  std::optional<NonFiniteOp> first_made;
  std::optional<DivergentOp> first_divergence;
  std::optional<DivergentOp> first_error;
  std::string earlier_difference;     // an input that differed before the first divergence, as a clause
  std::vector<std::string> run_only;  // the first few
  std::vector<std::string> baseline_only;
  PageDetail detail;
};

// Dumps of one stage that were not checked in full, for one cause.
struct Gap {
  std::optional<std::string> stage;
  std::string reason;            // a clause
  bool only_comparison = false;  // the run's own ops were all checked for NaN and infinity
};

// The op that a finding is about.
struct OpPointer {
  std::size_t dump = 0;
  std::size_t index = 0;
};

}  // namespace rlinsight::precision

namespace rlinsight {

struct Precision {
  std::string title;
  bool synthetic = false;
  std::optional<std::string> baseline;         // its name, if any dump was compared
  std::vector<precision::DumpResult> dumps;    // in the order in which they ran, then by rank
  precision::OpCounts counts;                  // over all dumps
  std::optional<std::size_t> non_finite_dump;  // the dump with the first of all
  std::optional<std::size_t> divergent_dump;
  std::vector<precision::OpPointer> evidence;  // one for each `precision` finding, in their order
  std::vector<precision::Gap> gaps;            // with any, the lack of a finding proves nothing
};

}  // namespace rlinsight
