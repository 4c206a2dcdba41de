#include "marks.h"

namespace rlinsight::schedule_marks {
namespace {

constexpr double kNarrowOp = 2;  // pixels
// A mark gathers ops until it reaches both this count and this width, since with only a few ops the shares
// would vary at random from one mark to the next.
constexpr std::size_t kFullCount = 24;
constexpr double kFullWidth = 12;  // pixels

bool starts_within(const PipelineOp& op, Nanos covered) {
  return covered - op.start > (op.end - op.start) / 2;
}

bool has_room(const Mark& mark, const PipelineOp& op, double pixel) {
  const bool full = mark.count >= kFullCount && static_cast<double>(mark.time.length()) >= kFullWidth * pixel;
  return op.start < mark.time.end || (!full && static_cast<double>(op.start - mark.time.end) < pixel);
}

}  // namespace

std::vector<Mark> marks_of(std::span<const PipelineOp> ops, Interval window, double pixel) {
  std::vector<Mark> marks;
  bool folding = false;
  for (const PipelineOp& op : ops) {
    if (op.start > window.end) break;
    if (op.end < window.start) continue;
    const bool narrow = static_cast<double>(op.end - op.start) < kNarrowOp * pixel;
    if (narrow && folding && has_room(marks.back(), op, pixel)) {
      ++marks.back().count;
    } else {
      const auto host = std::find_if(marks.rbegin(), marks.rend(),
                                     [](const Mark& mark) { return mark.level != Level::Lower; });
      const bool overlaps = host != marks.rend() && starts_within(op, host->time.end);
      if (overlaps) host->level = Level::Upper;
      marks.push_back(
          {.time = {op.start, op.start}, .first = &op, .level = overlaps ? Level::Lower : Level::Whole});
    }
    folding = narrow;
    Mark& mark = marks.back();
    mark.work.at(static_cast<std::size_t>(op.kind)) += op.end - op.start;
    mark.busy += std::max<Nanos>(op.end - std::max(op.start, mark.time.end), 0);
    mark.time.end = std::max(mark.time.end, op.end);
  }
  return marks;
}

}  // namespace rlinsight::schedule_marks
