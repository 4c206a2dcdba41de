#include "counted_steps.h"

#include "items.h"

namespace rlinsight::log_view {

void CountedSteps::begin_step() {
  end_step();
  is_counting_ = true;
}

void CountedSteps::read_finished_timer(std::string_view line, std::string_view rest) {
  constexpr std::size_t kMostTimers = 256;
  const std::string_view name = rest.substr(0, rest.find('\''));
  rest.remove_prefix(name.size());
  const auto seconds = take(rest, "', time cost: ") ? take_number(rest) : std::nullopt;
  if (!seconds || !take(rest, "s") || !is_counting_ || finished_.size() == kMostTimers) return;
  finished_["timing/" + std::string(name)] += *seconds;
  finished_at_ = clock_in(line);
}

void CountedSteps::end_step() {
  if (finished_.contains("timing/step")) {
    recorder_.begin_record(static_cast<std::int64_t>(recorder_.records()) + 1, finished_at_);
    for (const auto& [key, seconds] : finished_) recorder_.add(key, seconds);
  }
  finished_.clear();
}

void CountedSteps::finish(const std::vector<JobEvent>& events, const LogSource& source, StreamDamage damage,
                          LogFile& out) {
  // Only the last event has a place among records that were counted apart.
  if (!events.empty() && !events.back().is_start)
    recorder_.recording().events.push_back({recorder_.records(), false, events.back().ending});
  recorder_.finish(source, damage, out);
}

}  // namespace rlinsight::log_view
