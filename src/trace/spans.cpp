#include "rlinsight/trace/spans.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// A span takes about a kilobyte until the run ends.
constexpr std::size_t kMostSpans = 1'000'000;

}  // namespace

std::vector<HostRange> span_ranges(const Trace& trace, const StageTable& stages) {
  std::vector<std::optional<bool>> is_stage(trace.names.size());
  // Until when a stage is running: by process and thread, and by process and name, for other threads' copies.
  std::map<std::pair<std::int64_t, std::int64_t>, Nanos> thread_busy_until;
  std::map<std::pair<std::int64_t, NameId>, Nanos> name_busy_until;
  const auto extends = [](auto& ends, auto key, Nanos end) {
    const auto [entry, is_new] = ends.try_emplace(key, end);
    return is_new || std::exchange(entry->second, std::max(entry->second, end)) < end;
  };

  std::vector<HostRange> chosen;
  for (const HostRange& range : trace.ranges) {
    std::optional<bool>& known = is_stage[range.name];
    if (!known) known = stages.is_known(trace.names[range.name]);
    const bool outermost =
        *known && extends(thread_busy_until, std::pair(range.process, range.thread), range.time.end) &&
        extends(name_busy_until, std::pair(range.process, range.name), range.time.end);
    if (outermost || range.always_span) chosen.push_back(range);
    if (chosen.size() > kMostSpans)
      throw Error(fmt::format("it has more than {}", counted(kMostSpans, "span")), problems::kTooLarge);
  }
  return chosen;
}

}  // namespace rlinsight
