#include "words.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/text.h"
#include "statistics.h"

namespace rlinsight::log_view {

Nanos nanos_of(double seconds) {
  constexpr auto kLongest = static_cast<double>(kLatestTime);
  return std::llround(std::clamp(or_zero(seconds) * kSecond, -kLongest, kLongest));
}

std::string duration(double seconds) { return human_duration(nanos_of(seconds)); }

std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, std::abs(share) < 0.0095 && share != 0 ? 1 : 0);
}

std::string amount(double count) {
  if (!(count >= 10 && count < 1e12)) return fmt::format("{:.2g}", count);
  if (count >= 1e6) return fmt::format("{:.{}f} million", count / 1e6, count < 1e7 ? 2 : 1);
  return with_commas(static_cast<std::uint64_t>(std::llround(count)));
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return joined(items, "");
  return joined({items.begin(), items.end() - 1}, ", ") + " and " + items.back();
}

std::string only_stage(const Run& run) {
  std::vector<std::string> names;
  for (const Timer& timer : run.timers) {
    if (timer.use == Use::Untimed) return "";
    if (timer.use == Use::Stage) names.push_back(timer.name);
  }
  return names.size() == 1 ? names.front() : "";
}

bool has_chores(const Run& run) {
  return std::ranges::any_of(run.timers, [](const Timer& one) {
    return is_validation_or_checkpoint(one.use) && sum(one.seconds) > 1;
  });
}

std::string subject(const Run& run, const Timer& timer) {
  if (timer.use == Use::Untimed && std::ranges::count(run.timers, Use::Stage, &Timer::use) == 0)
    return "the step";
  return timer.use == Use::Untimed ? "the time in no timer" : timer.name;
}

}  // namespace rlinsight::log_view
