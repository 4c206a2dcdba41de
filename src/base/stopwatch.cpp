#include "rlinsight/base/stopwatch.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <mutex>

#include "rlinsight/base/log.h"

namespace rlinsight::stopwatch {
namespace {

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct Watch {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables
  bool is_on = std::getenv("RLINSIGHT_TIMING") != nullptr;
  std::mutex lock;
  int threads = 1;
  std::chrono::steady_clock::time_point phase_start = std::chrono::steady_clock::now();
  double cpu_at_phase_start = 0;
  std::chrono::steady_clock::time_point counted_until = phase_start;
  double serial = 0;

  // By the wall clock. The system adds a running thread's CPU time only every few milliseconds, so the end
  // of each parallel loop would count as serial.
  void catch_up() {
    const auto now = std::chrono::steady_clock::now();
    if (threads <= 1) serial += std::chrono::duration<double>(now - counted_until).count();
    counted_until = now;
  }
};

Watch watch;  // NOLINT(cert-err58-cpp): it must start with the process

}  // namespace

void end_phase(std::string_view name) {
  if (!watch.is_on) return;
  const std::scoped_lock lock(watch.lock);
  watch.catch_up();
  const auto now = watch.counted_until;
  const double cpu = cpu_seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  log::info(fmt::format("timing of {}: wall {:.3f} s, CPU {:.3f} s, serial {:.3f} s, peak {} MiB", name,
                        std::chrono::duration<double>(now - watch.phase_start).count(),
                        cpu - watch.cpu_at_phase_start, watch.serial, usage.ru_maxrss / 1024));
  watch.phase_start = now;
  watch.cpu_at_phase_start = cpu;
  watch.serial = 0;
}

void count_threads(int change) {
  if (!watch.is_on) return;
  const std::scoped_lock lock(watch.lock);
  watch.catch_up();
  watch.threads += change;
}

}  // namespace rlinsight::stopwatch
