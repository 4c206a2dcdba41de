#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "../findings.h"
#include "../outputs/culprits.h"
#include "bars.h"
#include "legend.h"
#include "path.h"
#include "rlinsight/base/text.h"
#include "rlinsight/draw/ticks.h"
#include "rlinsight/report/picture.h"
#include "rows.h"
#include "scale.h"
#include "scene.h"
#include "words.h"

namespace rlinsight::picture {
namespace {

constexpr double kPageMargin = 20;
constexpr double kSlideShape = 9.0 / 16;
constexpr double kLeastPlotHeight = 340;
constexpr double kStepStripHeight = 26;
constexpr double kAxisHeight = 52;
constexpr double kLabelPadding = 5;
constexpr double kRowLabelHeight = 13;

constexpr Font kAxisFont{12};

constexpr Color kBandColor{0xF4, 0xF6, 0xF8};
constexpr Color kGridColor{0xDF, 0xE3, 0xE8};
constexpr Color kStepLineColor{0x8C, 0x95, 0x9F};
constexpr Color kDividerColor{0xD0, 0xD7, 0xDE};

// Breaks between words. The last line is cut if it must be.
std::vector<std::string> wrapped_note(std::string_view text, double room, Typesetter& typesetter) {
  constexpr std::size_t kMostLines = 3;
  std::vector<std::string> lines;
  for (const std::string_view word : split(text, ' ')) {
    const std::string longer = lines.empty() ? "" : lines.back() + " " + std::string(word);
    if (!lines.empty() && (lines.size() == kMostLines || typesetter.width(longer, kNoteFont) <= room)) {
      lines.back() = longer;
    } else if (!word.empty()) {
      lines.emplace_back(word);
    }
  }
  for (std::string& line : lines) line = typesetter.elided(line, kNoteFont, room);
  return lines;
}

// Writes the title lines and returns where they end.
double add_header(Scene& scene, const Report& report, const Timeline& timeline, double right,
                  Typesetter& typesetter) {
  double y = kPageMargin + 10;
  add_title({"Timeline", timeline.title, timeline.synthetic, {kPageMargin, y}, right - kPageMargin},
            typesetter, scene.boxes, scene.labels);
  y += 25;
  scene.labels.push_back({{kPageMargin, y}, subtitle_of(timeline), {kNoteFont, kMutedInk}});
  if (std::string notice = loss_notice(report.diagnostics); !notice.empty()) {
    y += 21;
    scene.labels.push_back({{kPageMargin, y}, std::move(notice), {{kNoteFont.size, true}, kLossColor}});
  }
  for (std::string& line :
       wrapped_note(finding_line(findings_in(finding_kinds::kOfTimeline, report.findings)),
                    right - kPageMargin, typesetter)) {
    y += 19;
    scene.labels.push_back({{kPageMargin, y}, std::move(line), {kNoteFont}});
  }
  return y + 18;
}

// "rank 5: straggler", by worker, after the costliest finding that blames it.
using CulpritLabels = std::map<std::size_t, std::string>;

CulpritLabels culprit_labels(const TimelineResult& result) {
  CulpritLabels labels;
  for (const Culprit& culprit : timeline_culprits(result.diagnosis)) {
    const std::string& name = result.timeline.workers[culprit.worker].label;
    labels.try_emplace(culprit.worker, name + ": " + std::string(culprit.tag));
  }
  return labels;
}

double row_label_width(const Timeline& timeline, const CulpritLabels& culprits, double most,
                       Typesetter& typesetter) {
  double widest = 0;
  for (const auto& [worker, label] : culprits)
    widest = std::max(widest, typesetter.width(label, kHeadingFont));
  for (const Worker& worker : timeline.workers)
    widest = std::max(widest, typesetter.width(worker.label, kAxisFont));
  return std::min(widest, most);
}

// The part of the picture between the header and the legend.
class Plot {
 public:
  Plot(Scene& scene, const Timeline& timeline, const CulpritLabels& culprits, Rect area, double pixel,
       Typesetter& typesetter)
      : scene_(scene),
        timeline_(timeline),
        culprits_(culprits),
        typesetter_(typesetter),
        area_(area),
        pixel_(pixel),
        scale_(timeline, area.left, area.right),
        rows_(arrange_rows(timeline, area.top, area.height(), pixel)) {
    area_.bottom = rows_.bottom;
  }

  // Returns where the last row ends.
  double add(const Replay& replay) {
    for (const Band& band : rows_.bands) {
      add_band(band);
      add_row_dividers(band);
      add_row_labels(band, add_culprits(band));
    }
    add_axis();
    add_steps();
    add_bars(scene_, timeline_, scale_, rows_, pixel_, typesetter_);
    add_critical_paths(scene_, timeline_, replay, scale_, rows_, pixel_);
    return area_.bottom;
  }

 private:
  void add_vertical_line(double x, double top, double bottom, Color color) {
    scene_.boxes.push_back({{x - 0.4, top, x + 0.4, bottom}, color});
  }

  void add_band(const Band& band) {
    scene_.boxes.push_back({{kPageMargin, band.top, area_.right + kLabelPadding, band.bottom}, kBandColor});
    if (rows_.bands.size() == 1) return;
    scene_.labels.push_back({{kPageMargin + kLabelPadding, band.top + kBandHeading / 2 - 1},
                             band_heading(timeline_, band),
                             {kHeadingFont},
                             kBandColor});
  }

  // Between replicas, and wherever it would be unclear whose lane a lane is.
  void add_row_dividers(const Band& band) {
    constexpr double kLeastSpacing = 12;
    double previous = rows_.of_worker[band.first].top;
    for (std::size_t i = band.first + 1; i < band.first + band.count; ++i) {
      const double y = rows_.of_worker[i].top;
      const bool new_replica = timeline_.workers[i].replica != timeline_.workers[i - 1].replica;
      if (!new_replica && band.lanes == band.count) continue;
      if (y - previous >= kLeastSpacing && rows_.of_worker[i].lane_height >= kLeastSpacing / 2) {
        scene_.boxes.push_back({{kPageMargin + kLabelPadding, y - pixel_, area_.right, y}, kDividerColor});
      }
      previous = y;
    }
  }

  void add_row_label(double y, std::string_view text, Font font, Color color) {
    const double right = area_.left - 2 * kLabelPadding;
    const double room = right - kPageMargin - kLabelPadding + pixel_;
    scene_.labels.push_back({{right, y}, typesetter_.elided(text, font, room), {font, color, Align::Right}});
  }

  // A red mark at both ends of each culprit's row, however thin, and a label where there is room.
  // Returns the heights of those labels.
  std::vector<double> add_culprits(const Band& band) {
    std::vector<double> labelled;
    for (const auto& [worker, label] : culprits_) {
      if (worker < band.first || worker >= band.first + band.count) continue;
      const Row& row = rows_.of_worker[worker];
      const double y = row.top + row.height() / 2;
      const double half = std::max(row.height() / 2 - 1, 1.5);
      for (const double left : {area_.left - 6, area_.right + 1})
        scene_.plates.push_back({{left, y - half, left + 4, y + half}, kLossColor});
      if (!labelled.empty() && y - labelled.back() < kRowLabelHeight - pixel_ / 2) continue;
      add_row_label(y, label, kHeadingFont, kLossColor);
      labelled.push_back(y);
    }
    return labelled;
  }

  // Where rows are thinner than text, every 2nd, 4th, 8th... gets a label, and a tick to say which.
  void add_row_labels(const Band& band, const std::vector<double>& taken) {
    constexpr double kLine = kRowLabelHeight;
    const double top = rows_.of_worker[band.first].top;
    const double lane_height = rows_.of_worker[band.first].lane_height;
    const double mean_height =
        lane_height * static_cast<double>(band.lanes) / static_cast<double>(band.count);
    const std::size_t stride =
        mean_height >= kLine ? 1
                             : std::bit_ceil(static_cast<std::size_t>(std::ceil(1.4 * kLine / mean_height)));
    double free_from = top - kLine;
    for (std::size_t i = band.first; i < band.first + band.count; i += stride) {
      const Row& row = rows_.of_worker[i];
      const double y = row.top + row.height() / 2;
      const auto collides = [&](double other) { return std::abs(other - y) < kLine - pixel_ / 2; };
      if (y < free_from || culprits_.contains(i) || std::ranges::any_of(taken, collides)) continue;
      free_from = y + kLine - pixel_ / 2;
      add_row_label(y, timeline_.workers[i].label, kAxisFont, kInk);
      if (stride > 1) scene_.boxes.push_back({{area_.left - 7, y - 0.4, area_.left - 1, y + 0.4}, kMutedInk});
    }
  }

  void add_axis() {
    const Nanos origin = timeline_.time.start;
    const TimeTicks ticks =
        time_ticks(scale_.shown(), timeline_.time.length(), static_cast<int>(area_.width() / 65));
    const double y = area_.bottom;
    double free_from = 0;
    for (const TimeScale::Piece& piece : scale_.pieces()) {
      scene_.boxes.push_back({{piece.left, y, piece.right, y + 0.8}, kMutedInk});
      add_ticks(piece.time.shifted(-origin), ticks, free_from);
    }
    for (std::size_t i = 1; i < scale_.pieces().size(); ++i)
      add_cut(scale_.pieces()[i - 1], scale_.pieces()[i]);
    const std::string title =
        axis_title(timeline_, ticks.unit_name, timeline_.time.length() - scale_.shown());
    const double right = area_.center().x + typesetter_.width(title, kAxisFont) / 2;
    scene_.labels.push_back(
        {{std::min(right, area_.right), y + 35}, title, {kAxisFont, kMutedInk, Align::Right}});
  }

  void add_ticks(Interval piece, TimeTicks ticks, double& free_from) {
    std::vector<Nanos> times = multiples_within(piece.start, piece.end, ticks.step);
    // A short piece between two cuts may contain no tick, so it gets a finer one. Minutes and hours have no
    // decimals.
    if (times.empty() && ticks.unit <= kSecond) {
      ticks.step = nice_step(piece.length(), 3);
      times = {multiples_within(piece.start, piece.end, ticks.step).front()};
    }
    for (const Nanos time : times)
      add_tick(scale_.x(timeline_.time.start + time), ticks.label(time), free_from);
  }

  void add_tick(double x, std::string text, double& free_from) {
    const double y = area_.bottom;
    for (const Band& band : rows_.bands)
      add_vertical_line(x, rows_.of_worker[band.first].top, band.bottom, kGridColor);
    add_vertical_line(x, y, y + 5, kMutedInk);
    const double half = typesetter_.width(text, kAxisFont) / 2;
    if (x - half < free_from || x + half > area_.right + kPageMargin) return;
    free_from = x + half + 2 * kLabelPadding;
    scene_.labels.push_back({{x, y + 15}, std::move(text), {kAxisFont, kInk, Align::Center}});
  }

  void add_cut(const TimeScale::Piece& before, const TimeScale::Piece& after) {
    const Rect cut{before.right + 3, area_.top, after.left - 3, area_.bottom};
    scene_.boxes.push_back({cut, kWhite});
    scene_.labels.push_back({{cut.center().x, cut.bottom}, "//", {kHeadingFont, kInk, Align::Center}});
  }

  // A bracket over each step and a line down from its start. Of steps too narrow for that, some get the line.
  void add_steps() {
    const double y = area_.top - 6;
    double free_from = 0;
    for (const Step& step : timeline_.steps) {
      const double left = scale_.x(step.time.start);
      const double right = scale_.x(step.time.end);
      scene_.boxes.push_back({{left, y, std::max(left, right - 2), y + 1.5}, kStepLineColor});
      const bool has_room = left >= free_from;
      if (has_room || right - left > 12) add_step_line(left, y);
      if (!has_room) continue;
      const std::string full = step_label(step, true);
      const std::string text =
          typesetter_.width(full, kAxisFont) <= right - left - 12 ? full : step_label(step, false);
      const double end = left + typesetter_.width(text, kAxisFont);
      if (end > area_.right + kPageMargin) continue;
      scene_.labels.push_back({{left, y - 10}, text, {kAxisFont}});
      free_from = end + 12;
    }
  }

  // It passes behind the bands' headings.
  void add_step_line(double x, double top) {
    add_vertical_line(x, top, area_.top, kStepLineColor);
    for (const Band& band : rows_.bands) {
      const bool under_heading =
          rows_.bands.size() > 1 && x < kPageMargin + 2 * kLabelPadding +
                                            typesetter_.width(band_heading(timeline_, band), kHeadingFont);
      add_vertical_line(x, under_heading ? rows_.of_worker[band.first].top : band.top, band.bottom,
                        kStepLineColor);
    }
  }

  Scene& scene_;
  const Timeline& timeline_;
  const CulpritLabels& culprits_;
  Typesetter& typesetter_;
  Rect area_;
  double pixel_;
  TimeScale scale_;
  Rows rows_;
};

void append_at(Scene& scene, Scene part, double top) {
  for (Bar& bar : part.bars) {
    bar.rect.top += top;
    bar.rect.bottom += top;
    scene.bars.push_back(bar);
  }
  for (PathInk& ink : part.path) {
    ink.rect.top += top;
    ink.rect.bottom += top;
    scene.path.push_back(ink);
  }
  for (Label& label : part.labels) {
    label.anchor.y += top;
    scene.labels.push_back(std::move(label));
  }
  scene.height = top + part.height;
}

}  // namespace

Scene lay_out(const TimelineResult& result, const Report& report, Page page, Typesetter& typesetter) {
  const Timeline& timeline = result.timeline;
  const double right = page.width - kPageMargin;
  Scene scene;
  Scene legend = lay_out_legend(timeline, result.diagnosis.replay, kPageMargin, right, typesetter);
  const double top = add_header(scene, report, timeline, right, typesetter) +
                     (timeline.steps.empty() ? 0 : kStepStripHeight);
  const CulpritLabels culprits = culprit_labels(result);
  const double left =
      kPageMargin + row_label_width(timeline, culprits, page.width / 5, typesetter) + 3 * kLabelPadding;
  const double slide_bottom = page.width * kSlideShape - kPageMargin - legend.height - kAxisHeight;
  const Rect area{left, top, right - kLabelPadding, std::max(slide_bottom, top + kLeastPlotHeight)};
  const double bottom =
      Plot(scene, timeline, culprits, area, page.pixel, typesetter).add(result.diagnosis.replay);
  append_at(scene, std::move(legend), bottom + kAxisHeight);
  scene.height += kPageMargin - kLabelPadding;
  return scene;
}

}  // namespace rlinsight::picture
