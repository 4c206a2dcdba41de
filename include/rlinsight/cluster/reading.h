#pragma once

#include <numeric>

#include "rlinsight/cluster/input.h"
#include "rlinsight/cluster/progress.h"

// How views spread their reading over the cluster. An item of a reading task tells its bytes by size().
namespace rlinsight {

template <typename Item>
std::uint64_t total_size(const std::vector<Item>& items) {
  std::uint64_t bytes = 0;
  for (const Item& item : items) bytes += item.size();
  return bytes;
}

// Each input's part of a budget, from its bytes. Half is shared equally and half by size, so that neither a
// small capture nor a large one starves.
inline std::vector<double> budget_shares(const std::vector<std::uint64_t>& sizes) {
  const auto all_bytes =
      static_cast<double>(std::max<std::uint64_t>(std::reduce(sizes.begin(), sizes.end()), 1));
  std::vector<double> shares;
  shares.reserve(sizes.size());
  for (const std::uint64_t size : sizes)
    shares.push_back((static_cast<double>(size) / all_bytes + 1 / static_cast<double>(sizes.size())) / 2);
  return shares;
}

// Calls `take(index, result)` in any order but one at a time, and shows progress in `noun`s.
template <typename Task, typename Take>
void read_each(Cluster& cluster, const Task& task, const std::vector<typename Task::Item>& items,
               const std::string& noun, const Take& take) {
  Progress progress(noun, items.size(), total_size(items));
  cluster.run(task, items, [&](std::size_t index, ResultOf<Task>&& result) {
    take(index, std::move(result));
    progress.finished_one(items[index].size());
  });
}

template <typename Task>
std::vector<ResultOf<Task>> read_all(Cluster& cluster, const Task& task,
                                     const std::vector<typename Task::Item>& items, const std::string& noun) {
  std::vector<ResultOf<Task>> results(items.size());
  read_each(cluster, task, items, noun,
            [&](std::size_t index, ResultOf<Task>&& result) { results[index] = std::move(result); });
  return results;
}

// Calls `take(index, result)` in the order of the items, for results too large to hold all at once.
template <typename Task, typename Take>
void read_in_order(Cluster& cluster, const Task& task, const std::vector<typename Task::Item>& items,
                   const std::string& noun, const Take& take) {
  // A batch's results are all held by the root, so its size must not grow with the cluster.
  constexpr std::size_t kMostWaiting = 512;
  const std::size_t batch_size = std::min(4 * cluster.total_jobs(), kMostWaiting);
  Progress progress(noun, items.size(), total_size(items));
  for (std::size_t first = 0; first < items.size(); first += batch_size) {
    std::vector<ResultOf<Task>> batch(std::min(batch_size, items.size() - first));
    cluster.run(task, std::span(items).subspan(first, batch.size()),
                [&](std::size_t index, ResultOf<Task>&& result) {
                  batch[index] = std::move(result);
                  progress.finished_one(items[first + index].size());
                });
    for (std::size_t index = 0; index < batch.size(); ++index) take(first + index, std::move(batch[index]));
  }
}

}  // namespace rlinsight
