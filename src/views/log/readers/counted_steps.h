#pragma once

#include <map>
#include <string>

#include "recorder.h"

namespace rlinsight::log_view {

// SkyRL prints each timer as it ends, without a step, so its steps are counted. They serve where its metrics
// go elsewhere.
class CountedSteps {
 public:
  explicit CountedSteps(const TimerTable& table) : recorder_(table) {}

  void begin_step();
  // `rest` follows the cue: "generate', time cost: 28.78s".
  void read_finished_timer(std::string_view line, std::string_view rest);
  void end_step();

  [[nodiscard]] bool has_timers() const { return recorder_.has_timers(); }
  // `events` are those of the whole log.
  void finish(const std::vector<JobEvent>& events, const LogSource& source, StreamDamage damage,
              LogFile& out);

 private:
  Recorder recorder_;
  std::map<std::string, double> finished_;
  double finished_at_ = kNotLogged;
  bool is_counting_ = false;
};

}  // namespace rlinsight::log_view
