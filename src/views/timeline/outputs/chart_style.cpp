#include "chart_style.h"

#include <algorithm>

namespace rlinsight {

std::vector<Interval> long_gaps(const Timeline& timeline) {
  std::vector<Interval> gaps;
  Interval busy{timeline.time.start, timeline.time.start};
  Nanos longest_busy = 1;
  for (const Span& span : timeline.spans) {
    if (span.time.start > busy.end) {
      gaps.push_back({busy.end, span.time.start});
      busy = span.time;
    }
    busy.end = std::max(busy.end, span.time.end);
    longest_busy = std::max(longest_busy, busy.length());
  }
  std::erase_if(gaps, [&](Interval gap) { return gap.length() / 10 <= longest_busy; });
  return gaps;
}

}  // namespace rlinsight
