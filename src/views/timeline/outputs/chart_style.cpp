#include "chart_style.h"

#include <algorithm>

namespace rlinsight {

std::vector<OutsideWork> drawn_outside_work(const Timeline& timeline) {
  std::vector<OutsideWork> drawn;
  for (OutsideWork work : timeline.outside_work) {
    work.time = work.time.clipped_to(timeline.time);
    if (work.time.length() > 0) drawn.push_back(work);
  }
  std::ranges::sort(drawn, {}, [](const OutsideWork& work) { return std::pair(work.worker, work.time); });
  return drawn;
}

std::vector<Interval> long_gaps(const Timeline& timeline) {
  std::vector<Interval> times;
  times.reserve(timeline.spans.size());
  for (const Span& span : timeline.spans) times.push_back(span.time);
  for (const OutsideWork& work : drawn_outside_work(timeline)) times.push_back(work.time);
  std::ranges::sort(times);
  std::vector<Interval> gaps;
  Interval busy{timeline.time.start, timeline.time.start};
  Nanos longest_busy = 1;
  for (const Interval time : times) {
    if (time.start > busy.end) {
      gaps.push_back({busy.end, time.start});
      busy = time;
    }
    busy.end = std::max(busy.end, time.end);
    longest_busy = std::max(longest_busy, busy.length());
  }
  std::erase_if(gaps, [&](Interval gap) { return gap.length() / 10 <= longest_busy; });
  return gaps;
}

}  // namespace rlinsight
