#include "panel.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "../analysis/words.h"
#include "rlinsight/draw/ticks.h"

namespace rlinsight::log_view {
namespace {

constexpr Color kChartGridColor{0xE6, 0xE9, 0xED};
constexpr double kWidestBar = 90;

// One line of labels that do not touch.
class LabelLane {
 public:
  bool take(double left, double right) {
    constexpr double kGap = 8;
    const auto touches = [&](const Rect& other) {
      return left < other.right + kGap && other.left < right + kGap;
    };
    if (std::ranges::any_of(taken_, touches)) return false;
    taken_.push_back({left, 0, right, 0});
    return true;
  }

 private:
  std::vector<Rect> taken_;
};

class PlotPainter {
 public:
  PlotPainter(Canvas& canvas, Typesetter& typesetter, const Panel& panel, Rect plot, double ceiling)
      : canvas_(canvas), typesetter_(typesetter), panel_(panel), plot_(plot), ceiling_(ceiling) {}

  void stack() {
    if (ceiling_ < 1000) {
      value_axis(1, " s");
    } else if (ceiling_ < 3 * 3600) {
      value_axis(60, " min");
    } else {
      value_axis(3600, " h");
    }
    flags();
    for (const Bar& bar : panel_.bars) stacked_bar(bar);
    clipped_heights();
    step_axis();
  }

  void curve(const Column& values) {
    value_axis(1, "");
    const Color color = stage_color(0);
    std::vector<Point> points;
    for (const Bar& bar : panel_.bars) {
      Column own(values.begin() + static_cast<std::ptrdiff_t>(bar.first),
                 values.begin() + static_cast<std::ptrdiff_t>(bar.first + bar.count));
      std::erase_if(own, [](double value) { return !std::isfinite(value); });
      if (own.empty()) continue;
      const auto [least, most] = std::ranges::minmax(own);
      if (most > least) fill(box(bar, least, most), mixed(color, kWhite, 0.75));
      const double mean = std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size());
      points.push_back({box(bar, 0, 0).center().x, y(mean)});
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (i > 0) canvas_.line(points[i - 1], points[i], 1.5, color);
      if (points.size() < 60) canvas_.line(points[i], points[i], 5, color);
    }
    step_axis();
  }

 private:
  [[nodiscard]] const std::vector<std::int64_t>& steps() const { return panel_.own->run.steps; }
  [[nodiscard]] double slot() const { return plot_.width() / static_cast<double>(steps().size()); }
  [[nodiscard]] double x(std::size_t index) const { return plot_.left + static_cast<double>(index) * slot(); }
  [[nodiscard]] double y(double value) const {
    return plot_.bottom - plot_.height() * std::clamp(value / ceiling_, 0.0, 1.0);
  }
  [[nodiscard]] double inset() const {
    return slot() < 4 ? 0 : std::max(0.08 * slot(), (slot() - kWidestBar) / 2);
  }
  [[nodiscard]] Rect box(const Bar& bar, double from, double to) const {
    return {x(bar.first) + inset(), y(to), x(bar.first + bar.count) - inset(), y(from)};
  }

  void fill(Rect rect, Color color) { canvas_.fill(canvas_.snapped(rect), color); }

  void label(double left, double middle, const std::string& text, Color color) {
    fill({left - 2, middle - 7, left + typesetter_.width(text, kChartFont) + 2, middle + 7}, kWhite);
    canvas_.text({left, middle}, text, {kChartFont, color});
  }

  void value_axis(double unit, std::string_view name) {
    const double least = ceiling_ / unit / std::max(3.0, plot_.height() / 28);
    const double power = std::pow(10, std::floor(std::log10(least)));
    const double step = power * static_cast<double>(nice_step(std::llround(std::ceil(least / power)), 1));
    for (int tick = 0; tick * step * unit <= ceiling_; ++tick) {
      const double level = y(tick * step * unit);
      fill({plot_.left, level, plot_.right, level + 0.5}, kChartGridColor);
      canvas_.text({plot_.left - 8, level}, tick == 0 ? "0" : fmt::format("{:g}{}", tick * step, name),
                   {kChartFont, kMutedInk, Align::Right});
    }
  }

  // Each stretch of steps is labelled at a round number if it has one.
  void step_axis() {
    fill({plot_.left, plot_.bottom, plot_.right, plot_.bottom + 1}, kMutedInk);
    const double middle = plot_.bottom + 14;
    canvas_.text({plot_.left - 16, middle}, "step", {kChartFont, kMutedInk, Align::Right});
    const double room = typesetter_.width(std::to_string(steps().back()), kChartFont) + 40;
    const std::int64_t count = std::ssize(steps());
    const std::int64_t stride = nice_step(count, std::max(1, static_cast<int>(plot_.width() / room)));
    LabelLane lane;
    for (std::int64_t first = 0; first < count; first += stride) {
      const auto end = steps().begin() + std::min(first + stride, count);
      auto step =
          std::find_if(steps().begin() + first, end, [&](std::int64_t one) { return one % stride == 0; });
      if (step == end && first + stride > count) break;
      if (step == end) step = steps().begin() + first;
      const double at = x(static_cast<std::size_t>(step - steps().begin())) + slot() / 2;
      const std::string text = std::to_string(*step);
      const double half = typesetter_.width(text, kChartFont) / 2;
      if (!lane.take(at - half, at + half)) continue;
      fill({at, plot_.bottom, at + 1, plot_.bottom + 4}, kMutedInk);
      canvas_.text({std::min(at, plot_.right + 12 - half), middle}, text,
                   {kChartFont, kMutedInk, Align::Center});
    }
  }

  void stacked_bar(const Bar& bar) {
    if (bar.count > 1) {
      const Rect above = box(bar, bar.mean, bar.most);
      fill(above, mixed(kLongestStepColor, kWhite, 0.88));
      fill({above.left, above.top, above.right, above.top + 1.5}, kLongestStepColor);
    }
    double painted = 0;
    double reached = 0;
    for (std::size_t timer = 0; timer < bar.parts.size(); ++timer) {
      reached += bar.parts[timer];
      // Snapping would make a whole pixel of a sliver, so the next part takes its place.
      if (y(reached - bar.parts[timer]) - y(reached) < 0.3) continue;
      fill(box(bar, painted, reached), panel_.colors[timer]);
      painted = reached;
    }
    if (bar.most <= ceiling_) return;
    const Rect whole = box(bar, 0, ceiling_);
    if (bar.mean < ceiling_) fill(box(bar, bar.mean, ceiling_), kLongestStepColor);
    fill({whole.left, plot_.top, whole.right, plot_.top + 4}, kInk);
    fill({whole.left, plot_.top + 4, whole.right, plot_.top + 8}, kWhite);
  }

  void clipped_heights() {
    std::vector<const Bar*> clipped;
    for (const Bar& bar : panel_.bars) {
      if (bar.most > ceiling_) clipped.push_back(&bar);
    }
    std::ranges::stable_sort(clipped, std::greater(), &Bar::most);
    LabelLane lane;
    int count = 0;
    for (const Bar* bar : clipped) {
      const std::string text = "↑ " + duration(bar->most);
      const double width = typesetter_.width(text, kChartFont);
      const Rect whole = box(*bar, 0, ceiling_);
      const double left = whole.right + 5 + width < plot_.right ? whole.right + 5 : whole.left - 5 - width;
      if (count < 8 && lane.take(left, left + width)) {
        label(left, plot_.top + 13, text, kInk);
        ++count;
      }
    }
  }

  // Its lane, or -1, and its left end. A lane that is free for the line too keeps two flags from reading as
  // one.
  std::pair<int, double> place_label(std::array<LabelLane, 2>& lanes, double from, double to,
                                     double width) const {
    for (const bool with_line : {true, false}) {
      for (const double wanted : {(from + to - width) / 2, from, to - width}) {
        const double left = std::clamp(wanted, plot_.left, plot_.right - width);
        const double start = with_line ? std::min(from, left) : left;
        const double end = with_line ? std::max(to, left + width) : left + width;
        if (lanes[0].take(start, end)) return {0, left};
        if (lanes[1].take(start, end)) return {1, left};
      }
    }
    return {-1, 0};
  }

  // A flag without room for its label keeps its line.
  void flags() {
    constexpr double kLane = (kFlagLanesHeight - 2) / 2;
    struct Placed {
      const Flag* flag;
      Point start;
      std::string text;
    };
    std::array<LabelLane, 2> lanes;
    std::vector<Placed> placed;
    for (const Flag& flag : panel_.flags) {
      const double from = x(flag.first) + inset();
      const double to = std::max(x(flag.last + 1) - inset(), from + 2);
      std::string text = typesetter_.elided(flag.label, kChartFont, 300);
      const double width = typesetter_.width(text, kChartFont);
      const auto [lane, left] = place_label(lanes, from, to, width);
      const double line = plot_.top - 4 - std::max(lane, 0) * kLane;
      fill({from, line, to, line + 2}, flag.color);
      if (lane < 0) continue;
      canvas_.fill({from, line, to, plot_.bottom}, flag.color, 0.08);
      placed.push_back({&flag, {left, line - 8}, std::move(text)});
    }
    for (const auto& [flag, start, text] : placed)
      label(start.x, start.y, text, mixed(flag->color, kInk, 0.25));
  }

  Canvas& canvas_;
  Typesetter& typesetter_;
  const Panel& panel_;
  Rect plot_;
  double ceiling_;
};

}  // namespace

void paint_stack(Canvas& canvas, Typesetter& typesetter, const Panel& panel, Rect plot) {
  PlotPainter(canvas, typesetter, panel, plot, panel.ceiling).stack();
}

void paint_response_length(Canvas& canvas, Typesetter& typesetter, const Panel& panel, Rect plot) {
  const Column& lengths = panel.own->run.measures.response_length;
  double most = 1;
  for (const double length : lengths) {
    if (std::isfinite(length)) most = std::max(most, length);
  }
  PlotPainter(canvas, typesetter, panel, plot, 1.08 * most).curve(lengths);
}

}  // namespace rlinsight::log_view
