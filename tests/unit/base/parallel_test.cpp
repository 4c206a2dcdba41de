#include "rlinsight/base/parallel.h"

#include <gmock/gmock.h>

#include <latch>
#include <mutex>
#include <set>

namespace rlinsight {
namespace {

// Borrows until it is refused. The threads stay borrowed until all have been counted.
std::size_t count_spare_threads() {
  BorrowedThreads threads;
  while (threads.borrow([] {})) {
  }
  return threads.size();
}

}  // namespace

TEST(ParallelFor, RunsEveryTaskOnceAndRethrows) {
  std::vector<int> runs(1000);
  parallel_for(runs.size(), 4, [&](std::size_t index) { ++runs[index]; });
  EXPECT_THAT(runs, ::testing::Each(1));
  EXPECT_THROW(parallel_for(9, 3, [&](std::size_t index) { runs.at(index * 500) = 2; }), std::out_of_range);
}

TEST(ParallelFor, LendsOnlyTheJobsThatHaveNoTask) {
  EXPECT_EQ(count_spare_threads(), 0U);
  for (const unsigned jobs : {1U, 2U, 5U}) {
    parallel_for(1, jobs, [&](std::size_t) {
      EXPECT_EQ(count_spare_threads(), jobs - 1);
      EXPECT_EQ(count_spare_threads(), jobs - 1) << "they were not given back";
    });
  }
  std::latch counted(2);
  parallel_for(2, 2, [&](std::size_t) {
    EXPECT_EQ(count_spare_threads(), 0U);
    counted.arrive_and_wait();
  });
}

TEST(ParallelFor, LendsAThreadThatHasRunOutOfTasks) {
  std::atomic<bool> helped = false;
  parallel_for(2, 2, [&](std::size_t index) {
    BorrowedThreads threads;
    while (index == 0 && !threads.borrow([&] { helped = true; })) std::this_thread::yield();
  });
  EXPECT_TRUE(helped);
}

TEST(ParallelFor, SharesAnInnerLoopAmongSpareThreads) {
  for (const unsigned jobs : {1U, 3U}) {
    std::mutex lock;
    std::set<std::thread::id> threads;
    std::latch all_arrived(jobs);
    parallel_for(1, jobs, [&](std::size_t) {
      parallel_for_on_spare_threads(100, [&](std::size_t index) {
        if (index < jobs) all_arrived.arrive_and_wait();
        const std::scoped_lock guard(lock);
        threads.insert(std::this_thread::get_id());
      });
      EXPECT_EQ(count_spare_threads(), jobs - 1);
    });
    EXPECT_EQ(threads.size(), jobs);
  }
}

TEST(ParallelFor, AShortInnerLoopLeavesTheOtherThreadsToItsTasks) {
  parallel_for(1, 5, [](std::size_t) {
    std::latch counted(2);
    parallel_for_on_spare_threads(2, [&](std::size_t index) {
      if (index == 0) {
        EXPECT_EQ(count_spare_threads(), 3U);
      }
      counted.arrive_and_wait();
    });
    EXPECT_EQ(count_spare_threads(), 4U);
  });
}

TEST(ParallelFor, TriesATaskAgainAloneWhenMemoryRunsOut) {
  constexpr std::size_t kTasks = 40;
  std::atomic<int> running = 0;
  std::vector<int> tries(kTasks);
  std::atomic<std::size_t> hopeless = 0;
  parallel_for(kTasks, 4, [&](std::size_t index) {
    const auto work = [&] {
      const int others = running++;
      std::this_thread::yield();
      --running;
      if (++tries[index] == 2) {
        EXPECT_EQ(others, 0);
      }
      if (index % 10 == 0 || (index % 2 == 0 && tries[index] == 1)) throw std::bad_alloc();
    };
    try {
      retry_alone_if_out_of_memory(work);
    } catch (const std::bad_alloc&) {
      ++hopeless;
    }
  });
  for (std::size_t index = 0; index < kTasks; ++index) EXPECT_EQ(tries[index], index % 2 == 0 ? 2 : 1);
  EXPECT_EQ(hopeless, kTasks / 10);
}

}  // namespace rlinsight
