#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <thread>
#include <vector>

namespace rlinsight {

// The cores this process may use: its affinity mask, capped by its container's CPU quota.
unsigned usable_cores();

// Calls `task` for 0..count-1, handing out indices in order. Rethrows the first exception after the join.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& task);

// The same inside a task of parallel_for, with this thread and those that are spare at the moment.
void parallel_for_on_spare_threads(std::size_t count, const std::function<void(std::size_t)>& task);

// Calls `work`. If it runs out of memory, which another task of parallel_for may have taken, it is called
// once more when the other tasks are done. So one huge file does not cost a run its small ones.
void retry_alone_if_out_of_memory(const std::function<void()>& work);

// Lets a task of parallel_for use idle threads: with 8 jobs and 2 tasks, 6 threads are spare. It must not
// outlive the task. Its destructor waits for the borrowed threads, and gives them back.
class BorrowedThreads {
 public:
  BorrowedThreads();
  ~BorrowedThreads();
  BorrowedThreads(const BorrowedThreads&) = delete;
  BorrowedThreads& operator=(const BorrowedThreads&) = delete;

  // Runs `work`, which must not throw, on one more thread. False if none is spare.
  bool borrow(const std::function<void()>& work);
  [[nodiscard]] std::size_t size() const { return threads_.size(); }

 private:
  std::atomic<std::size_t>* spare_;  // null outside parallel_for
  std::vector<std::jthread> threads_;
};

}  // namespace rlinsight
