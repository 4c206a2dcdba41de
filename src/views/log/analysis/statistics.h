#pragma once

#include <span>
#include <vector>

#include "../run.h"

// All of these pass over NaN, and give NaN where nothing is left. The sum of nothing is 0.
namespace rlinsight::log_view {

using Values = std::span<const double>;
using Indexes = std::vector<std::uint32_t>;

std::size_t count_logged(Values values);
double sum(Values values);
double mean(Values values);
double largest(Values values);
double exact_quantile(Values values, double share);
// Of a sample, where there are many thousands.
double quantile(Values values, double share);
inline double median(Values values) { return quantile(values, 0.5); }
// The standard deviation of the noise from one value to the next. A trend and a few outliers do not enter it.
double step_to_step_noise(Values values);

// Empty for an empty column.
Column values_at(const Column& column, std::span<const std::uint32_t> indexes);

// y = intercept + slope x, by least squares. Nothing if x hardly varies.
struct Line {
  double intercept = 0;
  double slope = 0;
  double slope_error = 0;
  double explained = 0;  // R squared
};
std::optional<Line> fit_line(Values x, Values y);

}  // namespace rlinsight::log_view
