#include "legend.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "../outputs/chart_style.h"
#include "activity.h"
#include "path.h"

namespace rlinsight::picture {
namespace {

constexpr Font kLegendFont{12.5};
constexpr double kLegendLine = 20;
constexpr double kSwatchSize = 13;
constexpr double kSwatchRoom = 19;
constexpr double kEntryGap = 18;
constexpr double kNarrowestColumn = 180;
constexpr std::size_t kWantedLegendLines = 8;
constexpr std::size_t kMostListedStages = 48;

struct LegendEntry {
  std::string text;
  std::optional<Color> color;
  bool hatched = false;
  bool is_path = false;  // a line, which is dashed if it is `hatched`
};

// With too many stages to list, those that took the most time stay.
std::vector<LegendEntry> stage_entries(const std::vector<Stage>& stages) {
  std::vector<std::size_t> listed(stages.size());
  std::iota(listed.begin(), listed.end(), 0);
  if (listed.size() > kMostListedStages) {
    std::ranges::sort(listed, {}, [&](std::size_t i) { return std::pair(-stages[i].wall, i); });
    listed.resize(kMostListedStages - 1);
    std::ranges::sort(listed);
  }
  std::vector<LegendEntry> entries;
  entries.reserve(listed.size() + 1);
  for (const std::size_t i : listed) entries.push_back({stages[i].name, stage_color(stages[i].color)});
  if (listed.size() < stages.size()) {
    entries.push_back({fmt::format("and {} shorter stages", stages.size() - listed.size())});
  }
  return entries;
}

std::vector<LegendEntry> activity_entries(const Timeline& timeline) {
  if (!shows_activity(timeline))
    return {{"No device activity was recorded, so the bars cannot show idle time."}};
  const Color example =
      timeline.stages.size() == 1 ? stage_color(timeline.stages[0].color) : Color{0x7A, 0x86, 0x94};
  const ActivityColors shades = activity_colors(example);
  std::vector<LegendEntry> entries{{"Inside a bar:"},
                                   {"compute", shades.compute},
                                   {"exposed communication", shades.comm},
                                   {"copy", shades.copy},
                                   {"idle", shades.idle}};
  if (std::ranges::any_of(timeline.spans, [](const Span& span) {
        return span.stage &&
               (!span.has_device_data || span.recorded.length() < span.time.length() / 100 * 99);
      })) {
    entries.push_back({"no device data", example, true});
  }

  return entries;
}

std::vector<LegendEntry> path_entries(const Replay& replay) {
  if (replay.paths.empty()) return {};
  std::vector<LegendEntry> entries{{.text = "critical path", .color = kPathColor, .is_path = true}};
  const auto has_inferred_leg = [](const StepPath& path) {
    return std::ranges::any_of(path.legs, &PathLeg::is_inferred);
  };
  if (std::ranges::any_of(replay.paths, has_inferred_leg))
    entries.push_back({.text = "inferred", .color = kPathColor, .hatched = true, .is_path = true});
  return entries;
}

class LegendWriter {
 public:
  LegendWriter(double left, double right, Typesetter& typesetter)
      : left_(left), room_(right - left), typesetter_(typesetter) {}

  // Side by side, wrapping like words.
  void flow(const std::vector<LegendEntry>& entries) {
    double x = 0;
    for (const LegendEntry& entry : entries) {
      if (x > 0 && x + width_of(entry) > room_) {
        x = 0;
        scene_.height += kLegendLine;
      }
      place(entry, x, room_);
      x += width_of(entry) + kEntryGap;
    }
    if (!entries.empty()) scene_.height += kLegendLine;
  }

  // On one line if they fit, else in columns.
  void list(const std::vector<LegendEntry>& entries) {
    std::vector<double> widths;
    widths.reserve(entries.size());
    for (const LegendEntry& entry : entries) widths.push_back(width_of(entry) + kEntryGap);
    if (std::reduce(widths.begin(), widths.end()) <= room_ + kEntryGap) {
      flow(entries);
      return;
    }
    // A few long names are elided rather than widen every column.
    std::ranges::sort(widths);
    const auto fitting = static_cast<std::size_t>((room_ + kEntryGap) / widths[widths.size() * 9 / 10]);
    const auto narrow = static_cast<std::size_t>(room_ / kNarrowestColumn);
    const std::size_t needed = (entries.size() - 1) / kWantedLegendLines + 1;
    const std::size_t columns = std::max({fitting, std::min(needed, narrow), std::size_t{1}});
    const double column_width = (room_ + kEntryGap) / static_cast<double>(columns);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      place(entries[i], column_width * static_cast<double>(i % columns), column_width - kEntryGap);
      if ((i + 1) % columns == 0 || i + 1 == entries.size()) scene_.height += kLegendLine;
    }
    scene_.height += kLegendLine / 4;
  }

  Scene take() { return std::move(scene_); }

 private:
  double width_of(const LegendEntry& entry) {
    return (entry.color ? kSwatchRoom : 0) + typesetter_.width(entry.text, kLegendFont);
  }

  void place(const LegendEntry& entry, double x, double room) {
    const double middle = scene_.height + kLegendLine / 2;
    x += left_;
    if (entry.color) {
      const Rect swatch{x, middle - kSwatchSize / 2, x + kSwatchSize, middle + kSwatchSize / 2};
      if (entry.is_path) {
        add_path_stroke(scene_, swatch.left, swatch.right + 1, middle, entry.hatched);
      } else {
        scene_.bars.push_back({.rect = swatch, .color = *entry.color, .hatched = entry.hatched});
      }
      x += kSwatchRoom;
      room -= kSwatchRoom;
    }
    scene_.labels.push_back({{x, middle},
                             typesetter_.elided(entry.text, kLegendFont, room),
                             {kLegendFont, entry.color ? kInk : kMutedInk}});
  }

  double left_;
  double room_;
  Typesetter& typesetter_;
  Scene scene_;
};

}  // namespace

bool shows_activity(const Timeline& timeline) {
  return std::ranges::any_of(timeline.spans, &Span::has_device_data);
}

Scene lay_out_legend(const Timeline& timeline, const Replay& replay, double left, double right,
                     Typesetter& typesetter) {
  LegendWriter writer(left, right, typesetter);
  std::vector<LegendEntry> entries = stage_entries(timeline.stages);
  if (!drawn_outside_work(timeline).empty()) entries.push_back({"work outside stages", kOutsideWorkColor});
  writer.list(entries);
  entries = path_entries(replay);
  std::ranges::move(activity_entries(timeline), std::back_inserter(entries));
  writer.flow(entries);
  return writer.take();
}

}  // namespace rlinsight::picture
