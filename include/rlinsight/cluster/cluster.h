#pragma once

#include <mutex>
#include <set>
#include <span>

#include "rlinsight/cluster/network.h"
#include "rlinsight/cluster/task.h"
#include "rlinsight/io/file_tree.h"

// The root runs the one pipeline, and hands whatever reads a file to a process that can open it. A site is a
// set of processes that see the same files; site N is process N alone. Without a network there is one
// process, and nothing is encoded.
namespace rlinsight {

// Put it in a task's item to have that item run by a process of this site.
struct AtSite {
  std::uint32_t site = 0;
};

inline constexpr std::uint32_t kRootSite = 0;

struct ProcessInfo {
  std::string host;
  unsigned jobs = 1;
};

struct ItemRequirements {
  std::uint64_t bytes = 0;
  std::set<std::uint32_t> sites;  // the process must belong to all of them
};

template <typename Item>
ItemRequirements requirements_of(const Item& item) {
  ItemRequirements requirements;
  for_each_inside<AtSite>(item, [&](AtSite at) { requirements.sites.insert(at.site); });
  for_each_inside<InputFile>(item, [&](const InputFile& file) {
    requirements.bytes += file.size;
    requirements.sites.insert(file.site);
  });
  return requirements;
}

class Cluster {
 public:
  // `network` may be null. Without `jobs`, the processes of a host share its cores.
  Cluster(Network* network, std::optional<unsigned> jobs);

  // Calls `take(index, result)` once for each item, in any order but one at a time. The largest items start
  // first. Throws the first Error of any process, after all have stopped.
  template <typename Task, typename Take>
  void run(const Task& task, std::span<const typename Task::Item> items, const Take& take) {
    static_cast<void>(kIsRegistered<Task>);
    std::mutex lock;
    const auto deliver = [&](std::size_t index, ResultOf<Task>&& result) {
      const std::scoped_lock one_at_a_time(lock);
      take(index, std::move(result));
    };
    Work work{.task = Task::kName,
              .settings = [&] { return wire::encode(task); },
              .item = [&](std::size_t index) { return wire::encode(items[index]); },
              .run_here = [&](std::size_t index) { deliver(index, task(items[index], here_)); },
              .take = [&](std::size_t index,
                          std::string_view bytes) { deliver(index, wire::decode<ResultOf<Task>>(bytes)); }};
    for (const auto& item : items) work.requirements.push_back(requirements_of(item));
    run_work(work);
  }

  // The results, in the order of the items.
  template <typename Task>
  std::vector<ResultOf<Task>> collect(const Task& task, std::span<const typename Task::Item> items) {
    std::vector<ResultOf<Task>> results(items.size());
    run(task, items, [&](std::size_t index, ResultOf<Task>&& result) { results[index] = std::move(result); });
    return results;
  }

  [[nodiscard]] const std::vector<ProcessInfo>& processes() const { return processes_; }
  [[nodiscard]] std::vector<AtSite> every_process() const;
  [[nodiscard]] unsigned jobs() const { return here_.jobs; }  // of the root
  [[nodiscard]] std::size_t total_jobs() const;
  [[nodiscard]] std::uint64_t bytes_received() const { return bytes_received_; }

  // `processes` is sorted.
  std::uint32_t add_site(std::vector<std::uint32_t> processes);
  // The processes that belong to all these sites, sorted.
  [[nodiscard]] std::vector<std::uint32_t> processes_at(const std::set<std::uint32_t>& sites) const;

 private:
  struct Work {
    std::string_view task;
    std::function<std::string()> settings;
    std::function<std::string(std::size_t)> item;
    std::function<void(std::size_t)> run_here;
    std::function<void(std::size_t, std::string_view)> take;
    std::vector<ItemRequirements> requirements;
  };
  using Assignment = std::vector<std::vector<std::size_t>>;  // each process's items, largest first

  [[nodiscard]] Assignment assign_items(const std::vector<ItemRequirements>& requirements) const;
  void run_work(const Work& work);
  std::size_t send_requests(const Work& work, const Assignment& assignment);
  void take_replies(const Work& work, const Assignment& assignment, std::size_t busy);

  Network* network_;
  Process here_;
  std::vector<ProcessInfo> processes_;
  std::vector<std::vector<std::uint32_t>> sites_;
  std::uint64_t bytes_received_ = 0;
};

// The main loop of every process but the root: runs the root's requests until the root has finished.
void serve_root(Network& network, Process& here);

}  // namespace rlinsight
