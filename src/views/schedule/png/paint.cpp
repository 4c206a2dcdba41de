#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../findings.h"
#include "../outputs/marks.h"
#include "../outputs/outputs.h"
#include "../outputs/style.h"
#include "rlinsight/draw/canvas.h"
#include "rlinsight/draw/ticks.h"
#include "rlinsight/report/picture.h"
#include "words.h"

namespace rlinsight {
namespace schedule_picture {
namespace {

using schedule_marks::Level;
using schedule_marks::Mark;
using schedule_marks::marks_of;

using picture::kHeadingFont;
using picture::kLossColor;
using picture::kNoteFont;
using schedule_style::kBubbleColor;
using schedule_style::kOpKinds;
using schedule_style::memory_text;
using schedule_style::op_color;

constexpr double kMargin = 24;
constexpr double kRankColumn = 56;
constexpr double kBubbleColumn = 54;
constexpr double kMemoryColumn = 72;
constexpr double kLine = 20;
constexpr double kFoot = 56;
constexpr double kLabelHeight = 12;
constexpr double kSmallestNumber = 9;  // pixels

constexpr Font kSmallFont{11};

constexpr Color kGridColor{0xD0, 0xD7, 0xDE};
constexpr Color kLostRowColor{0xFD, 0xEE, 0xEE};

struct Note {
  std::string text;
  Color color;
};

std::vector<Note> notes_of(const Schedule& schedule, const Report& report, const Layout& layout) {
  std::vector<Note> notes{
      {subtitle_of(schedule), kMutedInk},
      {picture::loss_notice(report.diagnostics), kLossColor},
      {picture::finding_line(findings_in(finding_kinds::kOfSchedule, report.findings)), kInk}};
  if (layout.left_out > 0) {
    notes.push_back(
        {fmt::format("No room for {} of the iterations. Choose some with schedule.parser.iterations, "
                     "or see all in schedule.html.",
                     layout.left_out),
         kLossColor});
  }
  std::erase_if(notes, [](const Note& note) { return note.text.empty(); });
  return notes;
}

class Painter {
 public:
  Painter(const Schedule& schedule, const Report& report, double width, double pixels)
      : schedule_(schedule),
        layout_(lay_out(schedule_)),
        notes_(notes_of(schedule, report, layout_)),
        width_(width),
        scale_(pixels / width),
        right_(width - kMargin - kBubbleColumn - kMemoryColumn),
        top_(kMargin + 30 + kLine * static_cast<double>(notes_.size() + 2)),

        image_(static_cast<int>(pixels),
               static_cast<int>(std::ceil((top_ + layout_.height + kFoot) * scale_)), kWhite),
        canvas_(image_, typesetter_, scale_) {}

  const Image& paint() {
    paint_header();
    paint_tick_labels(axis_of(layout_.strips.front()), top_ - 4);
    canvas_.text({right_ + kBubbleColumn, top_ - 4}, "bubble", {kSmallFont, kMutedInk, Align::Right});
    canvas_.text({width_ - kMargin, top_ - 4}, "memory", {kSmallFont, kMutedInk, Align::Right});
    for (const Strip& strip : layout_.strips) paint_strip(strip);
    const double bottom = top_ + layout_.height;

    canvas_.text({(kLeft + right_) / 2, bottom + 12},
                 fmt::format("Time ({}) since the iteration began", ticks_of({0, layout_.axis}).unit_name),
                 {{12}, kMutedInk, Align::Center});
    write({kMargin, bottom + 34}, footnote(schedule_, folded_), {kSmallFont, kMutedInk}, width_ - kMargin);
    return image_;
  }

 private:
  static constexpr double kLeft = kMargin + kRankColumn;

  [[nodiscard]] double x_of(Nanos time, Interval axis) const {
    const double share = static_cast<double>(time - axis.start) / static_cast<double>(axis.length());
    return kLeft + (right_ - kLeft) * std::clamp(share, 0.0, 1.0);
  }

  [[nodiscard]] static Interval axis_of(const Strip& strip) {
    return strip.close_up ? strip.time : Interval{0, strip.time.length()};
  }

  // All axes have the unit of the longest.
  [[nodiscard]] TimeTicks ticks_of(Interval axis) const {
    return time_ticks(axis.length(), layout_.axis, static_cast<int>(width_ / 90));
  }

  // Returns where the text ends.
  double write(Point start, std::string_view text, const TextStyle& style, double limit) {
    const std::string fitted = typesetter_.elided(text, style.font, limit - start.x);
    canvas_.text(start, fitted, style);
    return start.x + typesetter_.width(fitted, style.font);
  }

  void fill(Rect rect, Color color) { canvas_.fill(canvas_.snapped(rect), color); }

  void paint_header() {
    std::vector<picture::Box> boxes;
    std::vector<picture::Label> labels;
    picture::add_title(
        {"Schedule", schedule_.title, schedule_.synthetic, {kMargin, kMargin + 8}, width_ - 2 * kMargin},
        typesetter_, boxes, labels);
    for (const picture::Box& box : boxes) fill(box.rect, box.color);
    for (const picture::Label& label : labels) canvas_.text(label.anchor, label.text, label.style);
    double y = kMargin + 34;
    for (const Note& note : notes_) {
      write({kMargin, y}, note.text, {kNoteFont, note.color}, width_ - kMargin);
      y += kLine;
    }
    paint_legend(y + 2);
  }

  void paint_legend(double y) {
    constexpr std::array kNames{"forward", "backward", "weight gradient"};
    constexpr std::uint32_t kMostShades = 4;
    const std::vector<ScheduleRun>& runs = schedule_.runs;
    const std::uint32_t chunks =
        std::min(std::ranges::max_element(runs, {}, &ScheduleRun::chunks)->chunks, kMostShades);
    double x = kMargin;
    const auto swatch = [&](Color color) {
      fill({x, y - 6, x + 12, y + 6}, color);
      x += 12;
    };
    const auto name = [&](std::string_view text, Color ink) {
      x = write({x + 5, y}, text, {{12}, ink}, width_) + 16;
    };
    for (const PipelineOpKind kind : kOpKinds) {
      if (std::ranges::none_of(runs,
                               [&](const ScheduleRun& run) { return schedule_style::has_kind(run, kind); }))
        continue;
      for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) swatch(op_color(kind, chunk, chunks));
      name(kNames.at(static_cast<std::size_t>(kind)), kInk);
    }
    swatch(kBubbleColor);
    name("bubble", kInk);
    name(chunks > 1 ? "Numbers are micro-batches; later chunks are darker." : "Numbers are micro-batches.",
         kMutedInk);
  }

  void paint_tick_labels(Interval axis, double y) {
    const TimeTicks ticks = ticks_of(axis);
    for (const Nanos time : multiples_within(axis.start, axis.end, ticks.step)) {
      const std::string label = ticks.label(time);
      if (x_of(time, axis) + typesetter_.width(label, kSmallFont) / 2 > right_ + 10) break;
      canvas_.text({x_of(time, axis), y}, label, {kSmallFont, kMutedInk, Align::Center});
    }
  }

  void paint_strip(const Strip& strip) {
    const double top = top_ + strip.top + kStripHeading;
    const double height = layout_.row_height;
    const double end = write({kMargin, top - 11}, strip_name(strip), {kHeadingFont}, width_ * 0.35);
    write({end + 12, top - 11}, strip_figures(strip), {kSmallFont, kMutedInk}, width_ - kMargin);
    const double bottom = top + height * static_cast<double>(strip.rows.size());
    const Interval axis = axis_of(strip);
    for (const Nanos time : multiples_within(axis.start, axis.end, ticks_of(axis).step)) {
      fill({x_of(time, axis), top - 2, x_of(time, axis) + 0.5, bottom + 2}, kGridColor);
    }
    if (strip.starts_axis) {
      canvas_.text({kMargin, top - kStripHeading - kTickLabels - 2},
                   "The runs below have a time axis of their own.", {kSmallFont, kInk});
      paint_tick_labels(axis, top - kStripHeading - 4);
    }
    if (strip.ends_axis) paint_tick_labels(axis, bottom + 13);
    const auto label_every = static_cast<std::size_t>(std::ceil(kLabelHeight / height));
    const double gap = height >= 2 * kLabelHeight ? 3 : std::min(height / 8, 1.5);
    for (std::size_t i = 0; i < strip.rows.size(); ++i) {
      const double y = top + height * static_cast<double>(i);
      const Rect area{kLeft, y + gap / 2, x_of(strip.iteration->time, strip.time), y + height - gap / 2};
      const Row& row = strip.rows[i];
      fill(area, row.work != nullptr ? kBubbleColor : kLostRowColor);
      if (row.work != nullptr) paint_ops(strip, *row.work, area);
      if (i % label_every == 0) paint_row_labels(strip, row, area.center().y);
    }
  }

  void paint_row_labels(const Strip& strip, const Row& row, double y) {
    const TextStyle style{kSmallFont, row.work != nullptr ? kInk : kLossColor, Align::Right};
    canvas_.text({kLeft - 8, y}, fmt::format("rank {}", row.rank), style);
    if (row.work == nullptr) {
      canvas_.text({kLeft + 6, y}, "missing", {kSmallFont, kLossColor});
    } else if (strip.last) {
      canvas_.text({right_ + kBubbleColumn, y}, fmt::format("{:.1f}%", row.work->bubble_pct), style);
      canvas_.text({width_ - kMargin, y}, memory_text(row.work->memory, strip.run->memory_unit), style);
    }
  }

  void paint_ops(const Strip& strip, const PipelineRank& rank, Rect row) {
    const double pixel = static_cast<double>(strip.time.length()) / ((right_ - kLeft) * scale_);
    for (const Mark& mark : marks_of(rank.ops, strip.time, pixel)) {
      Rect box = canvas_.snapped(
          {x_of(mark.time.start, strip.time), row.top, x_of(mark.time.end, strip.time), row.bottom});
      if (mark.level == Level::Lower) box.top = box.center().y;
      if (mark.count > 1) {
        paint_shares(mark, box);
      } else {
        paint_op(mark, box, op_color(mark.first->kind, mark.first->chunk, strip.run->chunks));
      }
    }
  }

  // From the bottom up. What is left at the top is the share of the bubbles.
  void paint_shares(const Mark& mark, Rect box) {
    folded_ = true;
    const auto work = static_cast<double>(std::reduce(mark.work.begin(), mark.work.end()));
    if (work <= 0) {
      fill(box, op_color(mark.first->kind, 0, 1));
      return;
    }
    const double height =
        box.height() * static_cast<double>(mark.busy) / static_cast<double>(mark.time.length());
    for (const PipelineOpKind kind : kOpKinds) {
      const auto part = static_cast<double>(mark.work.at(static_cast<std::size_t>(kind)));
      if (part <= 0) continue;
      box.top = box.bottom - height * part / work;
      fill(box, op_color(kind, 0, 1));
      box.bottom = box.top;
    }
  }

  void paint_op(const Mark& mark, Rect box, Color color) {
    fill(box, color);
    // A darker edge tells neighbours apart. A gap would pass for a bubble.
    if (box.width() * scale_ >= 6)
      fill({box.right - 1 / scale_, box.top, box.right, box.bottom}, mixed(color, kInk, 0.55));
    if (mark.level == Level::Upper) box.bottom = box.center().y;
    if (mark.first->micro_batch == kUnknownMicroBatch || box.width() * scale_ < kSmallestNumber) return;
    const std::string number = std::to_string(mark.first->micro_batch);
    // A one-digit number is measured as "00", so that boxes of equal width get the same font size.
    const double width = typesetter_.width(number.size() > 1 ? number : "00", {1});
    const double size = std::min({13.0, box.height() * 0.8, (box.width() - 1) / width});
    // In steps, so that the typesetter can reuse its glyphs.
    if (size * scale_ >= kSmallestNumber)
      canvas_.text(box.center(), number, {{std::floor(size * 2) / 2}, ink_on(color), Align::Center});
  }

  const Schedule& schedule_;
  Layout layout_;
  std::vector<Note> notes_;
  double width_;
  double scale_;
  double right_;  // of the strips
  double top_;    // likewise

  Typesetter typesetter_;
  Image image_;
  Canvas canvas_;
  bool folded_ = false;
};

// A picture of few rows is viewed whole and needs large type, so its layout is narrow. One of many rows is
// scrolled, and needs room for the micro-batch numbers.
double width_of_layout(const Schedule& schedule, int asked) {
  constexpr std::size_t kFewRows = 32;
  return std::clamp<double>(asked, 1000, row_count(schedule) <= kFewRows ? 1400 : 2000);
}

}  // namespace
}  // namespace schedule_picture

std::string schedule_png(const Schedule& schedule, const Report& report, picture::Size size) {
  constexpr double kFarTooWide = 1e7;  // Image refuses it, and its height still fits an int
  const double pixels = std::clamp(std::round(size.width * size.scale), 1.0, kFarTooWide);
  schedule_picture::Painter painter(schedule, report, schedule_picture::width_of_layout(schedule, size.width),
                                    pixels);
  return encode_png(painter.paint());
}

}  // namespace rlinsight
