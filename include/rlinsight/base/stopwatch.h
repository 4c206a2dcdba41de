#pragma once

#include <string_view>

// Measures the serial share of a run, if the environment variable RLINSIGHT_TIMING is set. Serial time is the
// time that passes while at most one thread has work, so more cores would not shorten it.
namespace rlinsight::stopwatch {

// Logs the wall, CPU and serial time since the previous call, and the peak memory so far.
void end_phase(std::string_view name);

// For base/parallel: a thread has got work (+1), or has finished or waits for others (-1).
void count_threads(int change);

}  // namespace rlinsight::stopwatch
