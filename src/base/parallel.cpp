#include "rlinsight/base/parallel.h"

#include <fmt/format.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <filesystem>
#include <fstream>
#include <limits>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "rlinsight/base/log.h"
#include "rlinsight/base/stopwatch.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// Reads cgroup v2's file, else v1's pair. "max" and -1 mean no quota.
double quota_of(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

// The tightest quota among the process's control groups and their parents.
double container_quota() {
  double cores = HUGE_VAL;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t path_at = line.find(":/");
    if (path_at == std::string::npos) continue;
    const bool unified = line.starts_with("0::");
    if (!unified && line.find("cpu,") > path_at && line.find("cpu:") > path_at) continue;
    std::filesystem::path group = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    cores = std::min(cores, quota_of(group));
    for (const auto& part : std::filesystem::path(line.substr(path_at + 2))) {
      group /= part;
      cores = std::min(cores, quota_of(group));
    }
  }
  return cores;
}

// `ulimit -v` counts address space that is only reserved: a stack for each thread, and in glibc 64 MiB for
// each thread's own heap. Returns how many threads may run if each of the two gets an eighth of the limit.
std::size_t fit_threads_to_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return std::numeric_limits<std::size_t>::max();
  const std::size_t share = limit.rlim_cur / 8;
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, static_cast<int>(1 + std::min<std::size_t>(share >> 26U, 1024)));
#endif
  std::size_t stack = std::size_t{8} << 20U;
  if (pthread_attr_t defaults; pthread_attr_init(&defaults) == 0) {
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
  }
  return 1 + share / stack;
}

// How many more threads may run: of the innermost parallel_for that this thread works for.
thread_local std::atomic<std::size_t>* own_spare = nullptr;
// This thread's share of its loop's lock. Null while no other task can run at the same time.
thread_local std::shared_lock<std::shared_mutex>* own_lock = nullptr;

// `threads` includes the caller. Each becomes spare when no task is left for it, except the last, whose place
// the caller takes again.
void run_on_threads(std::size_t count, std::size_t threads, std::atomic<std::size_t>& spare,
                    const std::function<void(std::size_t)>& task) {
  std::shared_mutex working;
  std::atomic<std::size_t> unfinished = threads;
  std::atomic<std::size_t> next = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  const auto work = [&] {
    std::shared_lock running(working);
    auto* const outer_spare = std::exchange(own_spare, &spare);
    auto* const outer_lock = std::exchange(own_lock, threads > 1 ? &running : nullptr);
    try {
      for (std::size_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      const std::scoped_lock lock(failure_lock);
      if (!failure) failure = std::current_exception();
    }
    own_spare = outer_spare;
    own_lock = outer_lock;
    if (--unfinished > 0) ++spare;
    stopwatch::count_threads(-1);
  };
  {
    std::vector<std::jthread> helpers;
    try {
      while (helpers.size() + 1 < threads) {
        helpers.emplace_back(work);
        stopwatch::count_threads(+1);
      }
    } catch (const std::system_error& error) {
      // The threads that the system refuses do not become spare, so that nobody asks again.
      unfinished -= threads - 1 - helpers.size();
      log::warning(fmt::format("going on with {}: {}", counted(helpers.size() + 1, "thread"), error.what()));
    }
    work();
  }
  stopwatch::count_threads(+1);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t mask;
  const double allowed = sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? CPU_COUNT(&mask)
                             : static_cast<double>(std::thread::hardware_concurrency());
  return std::max(1U, static_cast<unsigned>(std::min(allowed, std::ceil(container_quota()))));
}

void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& task) {
  static const std::size_t kMostThreads = fit_threads_to_address_space();
  const std::size_t allowed = std::clamp<std::size_t>(jobs, 1, kMostThreads);
  const std::size_t threads = std::clamp<std::size_t>(count, 1, allowed);
  std::atomic<std::size_t> spare = allowed - threads;
  run_on_threads(count, threads, spare, task);
}

void parallel_for_on_spare_threads(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (own_spare == nullptr || count == 0) return parallel_for(count, 1, task);
  std::size_t spare = *own_spare;
  while (!own_spare->compare_exchange_weak(spare, spare - std::min(spare, count - 1))) {
  }
  run_on_threads(count, 1 + std::min(spare, count - 1), *own_spare, task);
}

void retry_alone_if_out_of_memory(const std::function<void()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    if (own_lock == nullptr) throw;
  }
  auto* const running = std::exchange(own_lock, nullptr);
  running->unlock();
  std::exception_ptr failure;
  try {
    const std::scoped_lock alone(*running->mutex());
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  running->lock();
  own_lock = running;
  if (failure) std::rethrow_exception(failure);
}

BorrowedThreads::BorrowedThreads() : spare_(own_spare) {}

BorrowedThreads::~BorrowedThreads() {
  const std::size_t borrowed = threads_.size();
  threads_.clear();
  if (spare_ != nullptr) *spare_ += borrowed;
}

bool BorrowedThreads::borrow(const std::function<void()>& work) {
  std::size_t spare = spare_ == nullptr ? 0 : spare_->load();
  if (spare == 0 || !spare_->compare_exchange_strong(spare, spare - 1)) return false;
  try {
    threads_.emplace_back([work] {
      work();
      stopwatch::count_threads(-1);
    });
    stopwatch::count_threads(+1);
    return true;
  } catch (const std::exception&) {
    // The system refuses a thread. It is not given back, so that nobody asks again.
    return false;
  }
}

}  // namespace rlinsight
