#include "host_causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace rlinsight {
namespace {

struct ActivityWords {
  std::string_view name;
  std::string_view alone;
  std::string_view before_name;
};

const ActivityWords& words_of_activity(HostActivity activity) {
  static constexpr std::array<ActivityWords, 10> kWords{{
      {"unknown", "outside any named function or operator", ""},
      {"function", "in other functions", "in"},
      {"operator", "in other operators", "in"},
      {"synchronisation", "on synchronisations", "on a synchronisation called by"},
      {"garbage_collection", "in garbage collection", "in garbage collection called by"},
      {"allocation", "allocating or freeing memory", "allocating or freeing memory for"},
      {"small_launches", "on many small launches", ""},
      {"gloo", "communicating through gloo", "communicating through gloo in"},
      {"data_loading", "in the DataLoader", "in the"},
      {"profiler", "in the profiler itself", ""},
  }};
  return kWords.at(static_cast<std::size_t>(activity));
}

void add_up_namesakes(std::vector<HostCause>& causes) {
  const auto key = [](const HostCause& cause) { return std::tie(cause.activity, cause.name); };
  std::ranges::sort(causes, {}, key);
  std::vector<HostCause> sums;
  for (HostCause& cause : causes) {
    if (sums.empty() || key(sums.back()) != key(cause)) {
      sums.push_back(std::move(cause));
    } else {
      sums.back().time += cause.time;
      sums.back().gaps += cause.gaps;
    }
  }
  std::ranges::stable_sort(sums, std::greater(), &HostCause::time);
  causes = std::move(sums);
}

}  // namespace

void IdleParts::add(const IdleParts& more) {
  host_wait += more.host_wait;
  queued += more.queued;
  causes.insert(causes.end(), more.causes.begin(), more.causes.end());
  longest_gaps.insert(longest_gaps.end(), more.longest_gaps.begin(), more.longest_gaps.end());
}

std::vector<HostCause> merged_causes(std::vector<HostCause> causes, std::size_t most_named) {
  std::erase_if(causes, [](const HostCause& cause) { return cause.time <= 0; });
  add_up_namesakes(causes);
  std::size_t named = 0;
  for (HostCause& cause : causes) {
    if (!cause.name.empty() && ++named > most_named) cause.name.clear();
  }
  if (named > most_named) add_up_namesakes(causes);
  causes.shrink_to_fit();
  return causes;
}

std::string_view host_activity_name(HostActivity activity) { return words_of_activity(activity).name; }

std::string host_cause_words(const HostCause& cause) {
  const ActivityWords& words = words_of_activity(cause.activity);
  return cause.name.empty() ? std::string(words.alone) : fmt::format("{} {}", words.before_name, cause.name);
}

std::string idle_gap_words(const IdleGap& gap) {
  if (gap.queued >= gap.time.length() - gap.queued) return "queued work";
  if (gap.cause.time == 0) return "no launch was recorded";
  return (gap.host_wait > 0 ? "" : "after the last kernel, ") + host_cause_words(gap.cause);
}

}  // namespace rlinsight
