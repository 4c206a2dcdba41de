// Lays out log.png from top to bottom.
#include <fmt/format.h>

#include <algorithm>

#include "../analysis/words.h"
#include "../outputs/outputs.h"
#include "panel.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kMostPanels = 8;
constexpr double kWidestSharedScale = 5;  // the highest ceiling over the lowest
constexpr double kSheetMargin = 24;
constexpr double kSheetAxisWidth = 56;
constexpr double kSheetLine = 20;

// Runs with findings come first when not all fit.
std::vector<std::size_t> runs_to_paint(const Result& result, const std::vector<RunFinding>& findings) {
  std::vector<std::size_t> chosen;
  const auto choose = [&](std::size_t run) {
    if (chosen.size() < kMostPanels && std::ranges::count(chosen, run) == 0) chosen.push_back(run);
  };
  for (const RunFinding& finding : findings) choose(finding.run_index);
  for (std::size_t run = 0; run < result.runs.size(); ++run) choose(run);
  std::ranges::sort(chosen);
  return chosen;
}

// False if one scale would flatten a run.
bool give_one_scale(std::vector<Panel>& panels) {
  double lowest = HUGE_VAL;
  double highest = 0;
  for (const Panel& panel : panels) {
    if (panel.bars.empty()) continue;
    lowest = std::min(lowest, panel.ceiling);
    highest = std::max(highest, panel.ceiling);
  }
  if (highest > kWidestSharedScale * lowest) return false;
  for (Panel& panel : panels) panel.ceiling = highest;
  return true;
}

std::string panel_heading(const RunAnalysis& own) {
  std::string text = own.run.name + ": " + counted(own.run.steps.size(), "step");
  if (own.typical_step)
    text += (own.run.steps.size() > 1 ? ", with a median of " : " of ") + duration(*own.typical_step);
  if (own.run.ending.is_error()) text += fmt::format("; {}", end_label(own.run.ending.how));
  return text;
}

// Collects what to paint, since the image's height is known only at the end.
class Sheet {
 public:
  explicit Sheet(double width) : width_(width) {}

  [[nodiscard]] double plot_width() const { return room() - kSheetAxisWidth; }

  void add_title(const Result& result) {
    picture::add_title({"Log", result.title, result.synthetic, {kSheetMargin, 30}, room()}, typesetter_,
                       boxes_, labels_);
    y_ = 48;
  }

  void add_paragraph(std::string_view text, Color color) {
    constexpr int kMostLines = 3;
    for (int line = 1; !text.empty(); ++line) {
      const std::size_t end = line < kMostLines ? end_of_line(text) : text.size();
      add_line(text.substr(0, end), {picture::kNoteFont, color});
      text = trimmed(text.substr(end));
    }
  }

  void add_panel(const Panel& panel, bool is_alone) {
    const Run& run = panel.own->run;
    y_ += 10;
    if (!is_alone) add_line(panel_heading(*panel.own), {{14, true}});
    if (run.steps.empty())
      return add_paragraph("No step was logged, so there is nothing to chart.", kMutedInk);
    add_legend(panel);
    y_ += 6 + (panel.flags.empty() ? 6 : kFlagLanesHeight);
    add_chart(paint_stack, panel, is_alone ? 340 : 150);
    if (run.measures.response_length.empty()) return;
    add_line("Mean response length, in tokens", {picture::kHeadingFont, kMutedInk});
    y_ += 6;
    add_chart(paint_response_length, panel, is_alone ? 110 : 56);
  }

  Image paint(double pixels) {
    const double scale = pixels / width_;
    Image image(static_cast<int>(pixels), static_cast<int>(std::ceil((y_ + 16) * scale)), kWhite);
    Canvas canvas(image, typesetter_, scale);
    for (const Chart& chart : charts_) chart.paint(canvas, typesetter_, *chart.panel, chart.plot);
    for (const picture::Box& box : boxes_) canvas.fill(canvas.snapped(box.rect), box.color);
    for (const picture::Label& label : labels_) canvas.text(label.anchor, label.text, label.style);
    return image;
  }

 private:
  using PaintChart = void (*)(Canvas&, Typesetter&, const Panel&, Rect);
  struct Chart {
    PaintChart paint;
    const Panel* panel;
    Rect plot;
  };

  [[nodiscard]] double room() const { return width_ - 2 * kSheetMargin; }

  // A number stays with its unit.
  static std::size_t end_of_word(std::string_view text, std::size_t from) {
    std::size_t end = text.find(' ', from + 1);
    if (end < text.size() && text[end - 1] >= '0' && text[end - 1] <= '9') end = text.find(' ', end + 1);
    return std::min(end, text.size());
  }

  std::size_t end_of_line(std::string_view text) {
    std::size_t end = end_of_word(text, 0);
    while (end < text.size()) {
      const std::size_t next = end_of_word(text, end);
      if (typesetter_.width(text.substr(0, next), picture::kNoteFont) > room()) break;
      end = next;
    }
    return end;
  }

  void add_line(std::string_view text, const TextStyle& style) {
    labels_.push_back(
        {{kSheetMargin, y_ + kSheetLine / 2}, typesetter_.elided(text, style.font, room()), style});
    y_ += kSheetLine;
  }

  void add_legend(const Panel& panel) {
    constexpr std::size_t kMostEntries = 40;
    double x = kSheetMargin;
    const auto add = [&](const std::string& name, Color color) {
      const std::string text = typesetter_.elided(name, kChartFont, 400);
      const double width = 16 + typesetter_.width(text, kChartFont);
      if (x + width > width_ - kSheetMargin) {
        x = kSheetMargin;
        y_ += kSheetLine;
      }
      boxes_.push_back({{x, y_ + 4, x + 11, y_ + 15}, color});
      labels_.push_back({{x + 16, y_ + kSheetLine / 2}, text, {kChartFont}});
      x += width + 16;
    };
    for (std::size_t timer = 0; timer < std::min(panel.colors.size(), kMostEntries); ++timer)
      add(timer_label(panel.own->run.timers[timer]), panel.colors[timer]);
    if (panel.colors.size() > kMostEntries)
      add(fmt::format("and {} more", panel.colors.size() - kMostEntries), kWhite);
    if (const std::size_t each = panel.bars.front().count; each > 1)
      add(fmt::format("dot: the longest of the {} steps whose mean a bar shows", with_commas(each)),
          kLongestStepColor);
    y_ += kSheetLine;
  }

  void add_chart(PaintChart painter, const Panel& panel, double height) {
    charts_.push_back(
        {painter, &panel, {kSheetMargin + kSheetAxisWidth, y_, width_ - kSheetMargin, y_ + height}});
    y_ += height + kStepAxisHeight;
  }

  double width_;
  double y_ = 0;
  Typesetter typesetter_;
  std::vector<picture::Box> boxes_;
  std::vector<picture::Label> labels_;
  std::vector<Chart> charts_;
};

std::string sheet_subtitle(const Result& result, std::size_t shown, bool has_one_scale) {
  if (result.runs.size() == 1) {
    const RunAnalysis& own = result.runs.front();
    return headline_of(result) + (own.typical_step ? ". " + time_sentence(step_time_of(result, own)) : "");
  }
  const std::string_view scale = has_one_scale ? "on one scale" : "each on its own scale";
  if (shown == result.runs.size()) return fmt::format("{}, {}", headline_of(result), scale);
  return fmt::format("{} of {}, {}. Runs with findings were chosen first; log.html has all.", shown,
                     headline_of(result), scale);
}

}  // namespace

std::string log_png(const Result& result, const Report& report, picture::Size size) {
  constexpr double kFarTooWide = 1e7;  // Image refuses it, and its height still fits an int
  const double pixels = std::clamp(std::round(size.width * size.scale), 1.0, kFarTooWide);
  const double width = std::clamp<double>(size.width, 800, 2400);
  Sheet sheet(width);
  const auto room =
      static_cast<std::size_t>(std::max(1.0, sheet.plot_width() * std::min(1.0, pixels / width)));
  const std::vector<RunFinding> findings = findings_of_runs(result);
  const auto colors = timer_colors(result);
  std::vector<Panel> panels;
  for (const std::size_t index : runs_to_paint(result, findings)) {
    const RunAnalysis& own = result.runs[index];
    panels.push_back({&own, colors[index], flags_of(own, report.link), bars_of(own.run, room)});
    panels.back().ceiling = ceiling_of(panels.back().bars);
  }
  const bool has_one_scale = give_one_scale(panels);

  sheet.add_title(result);
  sheet.add_paragraph(sheet_subtitle(result, panels.size(), has_one_scale), kMutedInk);
  sheet.add_paragraph(picture::loss_notice(report.diagnostics), picture::kLossColor);
  sheet.add_paragraph(picture::finding_line({findings.begin(), findings.end()}), kInk);
  for (const Panel& panel : panels) sheet.add_panel(panel, result.runs.size() == 1);
  return encode_png(sheet.paint(pixels));
}

}  // namespace rlinsight::log_view
