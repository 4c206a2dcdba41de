#include "probe.h"

#include "runs/read_runs.h"

namespace rlinsight {

// Any text file may be a log, and only reading it tells.
bool has_log_files(const ViewInput& input) {
  return !log_view::read_runs(input, log_view::load_timer_table(input.config)).runs.empty();
}

}  // namespace rlinsight
