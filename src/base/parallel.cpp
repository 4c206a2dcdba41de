#include "rlinsight/base/parallel.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "rlinsight/base/log.h"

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

}  // namespace

unsigned usable_cores() {
  cpu_set_t mask;
  const double allowed = sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? CPU_COUNT(&mask)
                             : static_cast<double>(std::thread::hardware_concurrency());
  return std::max(1U, static_cast<unsigned>(std::min(allowed, std::ceil(container_quota()))));
}

void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      const std::scoped_lock lock(failure_lock);
      if (!failure) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    try {
      while (helpers.size() + 1 < std::min<std::size_t>(jobs, count)) helpers.emplace_back(work);
    } catch (const std::system_error& error) {
      log::warning(fmt::format("going on with {} threads: {}", helpers.size() + 1, error.what()));
    }
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rlinsight
