#pragma once

#include "console_log.h"

namespace rlinsight::log_view {

// NeMo-RL's report of each step: a banner, then lines such as "• generation: 32.52s (48.9%)". `rest` is what
// follows the cue.
class Bullets {
 public:
  explicit Bullets(ConsoleLog& log) : log_(log) {}

  void read_epoch_banner(std::string_view rest);
  void read_step_banner(std::string_view rest);
  // Whether it was a metric.
  bool read_bullet(std::string_view rest);
  // For each line while the block is open, before the line's cues.
  void follow_block();

 private:
  ConsoleLog& log_;
  std::int64_t epoch_ = 1;
  std::int64_t banner_step_ = 0;
  std::int64_t timed_step_ = 0;
};

}  // namespace rlinsight::log_view
