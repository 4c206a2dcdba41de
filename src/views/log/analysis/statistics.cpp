#include "statistics.h"

#include <Eigen/Core>
#include <algorithm>

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kSample = 8192;

// Multiples of the golden ratio spread evenly, and keep step with no period.
std::size_t place_of(std::size_t draw, std::size_t count) {
  return (draw * 0x9E3779B97F4A7C15U >> 32U) * count >> 32U;
}

bool is_logged(double value) { return !std::isnan(value); }

}  // namespace

std::size_t count_logged(Values values) {
  return static_cast<std::size_t>(std::ranges::count_if(values, is_logged));
}

double sum(Values values) {
  double total = 0;
  for (const double value : values) total += or_zero(value);
  return total;
}

double mean(Values values) {
  const std::size_t count = count_logged(values);
  return count == 0 ? kNotLogged : sum(values) / static_cast<double>(count);
}

double largest(Values values) {
  double most = kNotLogged;
  for (const double value : values) most = value > most || std::isnan(most) ? value : most;
  return most;
}

double exact_quantile(Values values, double share) {
  Column logged;
  logged.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(logged), is_logged);
  if (logged.empty()) return kNotLogged;
  const double place = share * static_cast<double>(logged.size() - 1);
  const auto below = logged.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(logged.begin(), below, logged.end());
  if (place == std::floor(place)) return *below;
  return std::lerp(*below, *std::min_element(below + 1, logged.end()), place - std::floor(place));
}

double quantile(Values values, double share) {
  if (values.size() <= kSample) return exact_quantile(values, share);
  Column sample;
  for (std::size_t draw = 0; draw < kSample; ++draw) sample.push_back(values[place_of(draw, values.size())]);
  // A rare timer may have no value in it.
  const bool is_sparse = count_logged(sample) < kSample / 8;
  return exact_quantile(is_sparse ? values : sample, share);
}

double step_to_step_noise(Values values) {
  constexpr double kMedianOfNormalDifference = 0.9539;
  Column differences;
  for (std::size_t draw = 0; draw + 1 < std::min(values.size(), kSample); ++draw) {
    const std::size_t index = values.size() <= kSample ? draw : place_of(draw, values.size() - 1);
    differences.push_back(std::abs(values[index + 1] - values[index]));
  }
  return median(differences) / kMedianOfNormalDifference;
}

Column values_at(const Column& column, std::span<const std::uint32_t> indexes) {
  Column values;
  if (column.empty()) return values;
  values.reserve(indexes.size());
  for (const std::uint32_t index : indexes) values.push_back(column[index]);
  return values;
}

std::optional<Line> fit_line(Values x, Values y) {
  Eigen::ArrayXd xs(std::ssize(x));
  Eigen::ArrayXd ys(std::ssize(x));
  Eigen::Index count = 0;
  for (std::size_t index = 0; index < x.size(); ++index) {
    if (!is_logged(x[index]) || !is_logged(y[index])) continue;
    xs[count] = x[index];
    ys[count++] = y[index];
  }
  if (count < 4) return std::nullopt;
  const double x_mean = xs.head(count).mean();
  const double y_mean = ys.head(count).mean();
  const auto dx = xs.head(count) - x_mean;
  const auto dy = ys.head(count) - y_mean;
  const double spread = dx.square().sum();
  if (!(spread > 1e-8 * x_mean * x_mean * static_cast<double>(count))) return std::nullopt;
  const double slope = (dx * dy).sum() / spread;
  const double left = (dy - slope * dx).square().sum();
  return Line{y_mean - slope * x_mean, slope, std::sqrt(left / static_cast<double>(count - 2) / spread),
              dy.square().sum() > 0 ? 1 - left / dy.square().sum() : 0};
}

}  // namespace rlinsight::log_view
