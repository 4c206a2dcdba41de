#include "bars.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "../outputs/chart_style.h"
#include "activity.h"
#include "legend.h"
#include "words.h"

namespace rlinsight::picture {
namespace {

constexpr Font kBarFont{11};
constexpr double kBarPadding = 4;
constexpr double kBarLine = 17;
constexpr Color kStepRangeColor{0xD0, 0xD7, 0xDE};

Rect bar_rect(Interval time, std::size_t lane, const Row& row, const TimeScale& scale, double pixel) {
  const double gap_pixels = std::round(row.lane_height / pixel * 0.12);
  const double top =
      row.top + row.lane_height * static_cast<double>(lane) + std::floor(gap_pixels / 2) * pixel;
  return {scale.x(time.start), top, scale.x(time.end), top + row.lane_height - gap_pixels * pixel};
}

// Finds the first worker of a pool that runs a stage in a step.
class TopRows {
 public:
  explicit TopRows(const Timeline& timeline) : timeline_(timeline) {
    for (const Span& span : timeline.spans) {
      std::uint32_t& first = first_worker_.try_emplace(key_of(span), span.worker).first->second;
      first = std::min(first, span.worker);
    }
  }

  [[nodiscard]] bool has(const Span& span) const { return first_worker_.at(key_of(span)) == span.worker; }

 private:
  using Key = std::tuple<Pool, std::optional<std::uint32_t>, std::optional<std::int64_t>>;
  [[nodiscard]] Key key_of(const Span& span) const {
    return {timeline_.workers[span.worker].pool, span.stage, span.step};
  }

  const Timeline& timeline_;
  std::map<Key, std::uint32_t> first_worker_;
};

// The fullest wording that fits, if any does. `name` may be empty.
std::string bar_text(const std::string& name, Nanos length, double room, Typesetter& typesetter) {
  constexpr double kRoomWorthEliding = 150;
  const auto fits = [&](const std::string& text) { return typesetter.width(text, kBarFont) <= room; };
  std::string duration = human_duration(length);
  if (!name.empty()) {
    if (std::string both = name + "  " + duration; fits(both)) return both;
    if (fits(name) || room >= kRoomWorthEliding) return typesetter.elided(name, kBarFont, room);
  }
  return fits(duration) ? duration : "";
}

// Puts the text on the bar's main colour: low if that is compute, which is stacked from the bottom, and
// otherwise high.
Label bar_label(const Bar& bar, std::string text, Typesetter& typesetter) {
  Point anchor{bar.rect.left + kBarPadding, bar.rect.center().y};
  Color ground = bar.color;
  if (!bar.activity.empty()) {
    const double reach = (typesetter.width(text, kBarFont) + kBarPadding) / bar.rect.width();
    const ActivityColors colors = activity_colors(bar.color);
    const Layers layers = layers_of(bar.activity, 0, reach, colors);
    ground = std::ranges::max(layers, {}, &Layer::share).color;
    const double leeway = std::max(bar.rect.height() - kBarLine, 0.0) / 2;
    anchor.y += ground == colors.compute ? leeway : -leeway;
  }
  return {anchor, std::move(text), {kBarFont, ink_on(ground)}, ground};
}

// Over the ends of a bar, where the device was not recorded.
void add_unrecorded(Scene& scene, const Span& span, const Bar& bar, const TimeScale& scale, double pixel) {
  for (const Interval time :
       {Interval{span.time.start, span.recorded.start}, Interval{span.recorded.end, span.time.end}}) {
    const Rect rect{scale.x(time.start), bar.rect.top, scale.x(time.end), bar.rect.bottom};
    if (rect.width() >= pixel) scene.covers.push_back({.rect = rect, .color = bar.color, .hatched = true});
  }
}

void add_outside_strips(Scene& scene, const Timeline& timeline, const TimeScale& scale, const Rows& rows,
                        double pixel) {
  for (const OutsideWork& work : drawn_outside_work(timeline)) {
    Rect rect = bar_rect(work.time, 0, rows.of_worker[work.worker], scale, pixel);
    rect.top = rect.bottom - kOutsideWorkHeight * rect.height();
    scene.bars.push_back({rect, kOutsideWorkColor});
  }
}

// Stripes, or layers of other colours, would run through the letters.
Box plate_behind(const Label& label, double text_width) {
  const auto [left, middle] = label.anchor;
  const double half = kBarFont.size / 2 + 1;
  return {{left - 2, middle - half, left + text_width + 2, middle + half}, label.halo.value_or(kWhite)};
}

}  // namespace

void add_bars(Scene& scene, const Timeline& timeline, const TimeScale& scale, const Rows& rows, double pixel,
              Typesetter& typesetter) {
  const bool others_show_activity = shows_activity(timeline);
  const TopRows top_rows(timeline);
  add_outside_strips(scene, timeline, scale, rows, pixel);
  for (std::size_t i = 0; i < timeline.spans.size(); ++i) {
    const Span& span = timeline.spans[i];
    Bar bar{bar_rect(span.time, rows.lane_of_span[i], rows.of_worker[span.worker], scale, pixel),
            kStepRangeColor};
    if (span.stage) {
      bar.color = stage_color(timeline.stages[*span.stage].color);
      bar.activity = span.activity;
      bar.hatched = others_show_activity && !span.has_device_data;
    }
    scene.bars.push_back(bar);
    add_unrecorded(scene, span, bar, scale, pixel);

    const double room = bar.rect.width() - 1.5 * kBarPadding;
    if (bar.rect.height() < kBarFont.size + 2 || room < kBarFont.size) continue;
    // The same name on every rank would cover the activity in which the ranks differ.
    const bool named = bar.activity.empty() || top_rows.has(span);
    std::string text = bar_text(named ? span_name(timeline, span) : "", span.time.length(), room, typesetter);
    if (text.empty()) continue;
    const Label& label = scene.labels.emplace_back(bar_label(bar, std::move(text), typesetter));
    if (bar.hatched || !bar.activity.empty())
      scene.plates.push_back(plate_behind(label, typesetter.width(label.text, kBarFont)));
  }
}

}  // namespace rlinsight::picture
