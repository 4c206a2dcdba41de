#pragma once

#include <set>
#include <string>

#include "console_log.h"

namespace rlinsight::log_view {

// verl's line for each step: "step:3 - timing_s/gen:30.2 - ...".
class VerlLines {
 public:
  explicit VerlLines(ConsoleLog& log) : log_(log) {}

  // Moves `rest`, which follows the cue, past the record.
  void read_step(const CueHit& hit, std::string_view& rest);

 private:
  [[nodiscard]] bool is_whole_line(std::string_view items) const;

  ConsoleLog& log_;
  std::set<std::string, std::less<>> last_keys_;
};

}  // namespace rlinsight::log_view
