#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/config/config.h"
#include "run.h"

// What each framework's timers and metrics mean. configs/timers.yaml explains the fields.
namespace rlinsight::log_view {

struct TimerRule {
  std::string name;
  std::string stage;
  std::string inside;
  Use use = Use::Stage;  // Total for a group of stages
  TokenKind tokens = TokenKind::All;
  bool is_wait = false;
  std::string profile;
  std::string if_large;
  double large_share = 0.1;  // of a step
  std::vector<std::string> functions;
};

struct MeasureRule {
  std::string name;
  std::vector<std::string> keys;  // the first that is logged counts; "a*b" is a product
};

struct Framework {
  std::string name;
  std::vector<std::string> prefixes;
  std::string suffix;
  std::string total;
  std::vector<std::string> not_timers;
  std::vector<TimerRule> timers;
  std::vector<MeasureRule> measures;

  // "gen" for "timing_s/gen". Nothing if the key is no timer.
  [[nodiscard]] std::optional<std::string> timer_in(std::string_view key) const;
  [[nodiscard]] const TimerRule* rule_of(std::string_view timer) const;
};

using TimerTable = std::vector<Framework>;

TimerTable builtin_timer_table();
// The built-in table, extended by the file of log.parser.timer_table. Throws Error with ExitCode::Usage.
TimerTable load_timer_table(const Config& config);

bool is_timer_key(const TimerTable& table, std::string_view key);
bool is_measure_key(const TimerTable& table, std::string_view key);
// The one that knows most of these keys; null if none is a timer.
const Framework* framework_of(const TimerTable& table, const std::vector<std::string>& keys);
const Framework* framework_named(const TimerTable& table, std::string_view name);

Column& measure_named(Measures& measures, std::string_view name);

}  // namespace rlinsight::log_view
