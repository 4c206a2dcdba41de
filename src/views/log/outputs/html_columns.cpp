#include "html_columns.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <functional>
#include <span>

#include "rlinsight/base/varint.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kMostCurvePoints = 400'000;
constexpr std::size_t kShortestFoldedCurve = 32;

// Of 23. That leaves an error of at most 0.05%, or of 0.2% where most differences must fit one byte.
unsigned bits_to_drop(std::size_t values) {
  if (values <= 500'000) return 0;
  return values <= 2'000'000 ? 13 : 15;
}

std::uint64_t zigzag_of(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1U) ^ (value < 0 ? ~std::uint64_t{0} : 0);
}

std::int64_t code_of_value(double value, unsigned dropped_bits) {
  const auto bits =
      std::bit_cast<std::uint32_t>(static_cast<float>(std::min(std::abs(value), FLT_MAX / 2.0)));
  const std::int64_t size = (bits + (1U << dropped_bits) / 2) >> dropped_bits;
  return value < 0 ? -size : size;
}

// 0 stands for NaN.
template <typename Rows, typename Value = std::identity>
void append_values(std::string& bytes, const Rows& rows, Packing packing, Value value_of = {}) {
  append_varint(bytes, rows.size());
  std::int64_t previous = 0;
  for (const auto& row : rows) {
    const double value = std::invoke(value_of, row);
    const std::int64_t code = std::isnan(value) ? previous : code_of_value(value, packing.dropped_bits);
    append_varint(bytes, std::isnan(value) ? 0 : zigzag_of(code - previous) + 1);
    previous = code;
  }
}

template <typename Rows, typename Value = std::identity>
void append_integers(std::string& bytes, const Rows& rows, Value value_of = {}) {
  append_varint(bytes, rows.size());
  std::uint64_t previous = 0;
  for (const auto& row : rows) {
    const auto value = static_cast<std::uint64_t>(std::invoke(value_of, row));
    append_varint(bytes, zigzag_of(static_cast<std::int64_t>(value - previous)));
    previous = value;
  }
}

CurvePoint point_of_all(std::span<const CurvePoint> points) {
  CurvePoint all{points.front().index, 0, 0, points.front().least, points.front().most};
  double total = 0;
  for (const CurvePoint& point : points) {
    all.count += point.count;
    total += double{point.mean} * point.count;
    all.least = std::min(all.least, point.least);
    all.most = std::max(all.most, point.most);
  }
  all.mean = static_cast<float>(total / all.count);
  return all;
}

std::vector<CurvePoint> points_folded_to(std::span<const CurvePoint> points, std::size_t most) {
  const std::size_t each = (points.size() + most - 1) / most;
  std::vector<CurvePoint> folded;
  for (std::size_t first = 0; first < points.size(); first += each)
    folded.push_back(point_of_all(points.subspan(first, std::min(each, points.size() - first))));
  return folded;
}

}  // namespace

Packing packing_of(const Result& result) {
  std::size_t values = 0;
  std::vector<std::size_t> lengths;
  for (const RunAnalysis& own : result.runs) {
    values += own.run.steps.size() * own.run.timers.size();
    for (const Curve& curve : own.run.curves) lengths.push_back(curve.points.size());
  }
  const auto points_with = [&](std::size_t longest) {
    std::size_t points = 0;
    for (const std::size_t length : lengths) points += std::min(length, longest);
    return points;
  };
  std::size_t longest = kMostCurvePoints;
  while (longest > kShortestFoldedCurve && points_with(longest) > kMostCurvePoints) longest -= longest / 8;
  return {bits_to_drop(values + points_with(longest)), longest};
}

std::string step_bytes(const Run& run, Packing packing) {
  std::string bytes;
  bytes.reserve(2 * run.steps.size() * (run.timers.size() + 4));
  append_integers(bytes, run.steps);
  for (const Timer& timer : run.timers) {
    if (is_in_bar(timer.use)) append_values(bytes, timer.seconds, packing);
  }
  append_values(bytes, run.measures.tokens, packing);
  append_values(bytes, run.measures.response_tokens, packing);
  append_values(bytes, run.measures.response_length, packing);
  return bytes;
}

std::string curve_bytes(const Run& run, Packing packing) {
  std::string bytes;
  for (const Curve& curve : run.curves) {
    std::vector<CurvePoint> points = points_folded_to(curve.points, packing.longest_curve);
    append_integers(bytes, points, &CurvePoint::index);
    append_integers(bytes, points, &CurvePoint::count);
    append_values(bytes, points, packing, &CurvePoint::mean);
    if (std::ranges::all_of(points, [](const CurvePoint& point) { return point.count == 1; })) points.clear();
    append_values(bytes, points, packing, &CurvePoint::least);
    append_values(bytes, points, packing, &CurvePoint::most);
  }
  return bytes;
}

}  // namespace rlinsight::log_view
