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

// In an item, it asks for a process of this site.
struct At {
  std::uint32_t site = 0;
};

inline constexpr std::uint32_t kRootSite = 0;

struct Member {
  std::string host;
  unsigned jobs = 1;
};

struct Demand {
  std::uint64_t bytes = 0;
  std::set<std::uint32_t> sites;  // it needs a process that belongs to all of them
};

template <typename Item>
Demand demand_of(const Item& item) {
  Demand demand;
  for_each_inside<At>(item, [&](At at) { demand.sites.insert(at.site); });
  for_each_inside<InputFile>(item, [&](const InputFile& file) {
    demand.bytes += file.size;
    demand.sites.insert(file.site);
  });
  return demand;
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
    for (const auto& item : items) work.demands.push_back(demand_of(item));
    run_work(work);
  }

  // The results, in the order of the items.
  template <typename Task>
  std::vector<ResultOf<Task>> collect(const Task& task, std::span<const typename Task::Item> items) {
    std::vector<ResultOf<Task>> results(items.size());
    run(task, items, [&](std::size_t index, ResultOf<Task>&& result) { results[index] = std::move(result); });
    return results;
  }

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] std::vector<At> everyone() const;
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
    std::vector<Demand> demands;
  };
  using Shares = std::vector<std::vector<std::size_t>>;  // each process's items, largest first

  [[nodiscard]] Shares share_out(const std::vector<Demand>& demands) const;
  void run_work(const Work& work);
  std::size_t send_orders(const Work& work, const Shares& shares);
  void take_replies(const Work& work, const Shares& shares, std::size_t busy);

  Network* network_;
  Process here_;
  std::vector<Member> members_;
  std::vector<std::vector<std::uint32_t>> sites_;
  std::uint64_t bytes_received_ = 0;
};

// The life of every process but the root: carries out its orders until it has finished.
void serve_root(Network& network, Process& here);

}  // namespace rlinsight
