#include "rlinsight/cluster/cluster.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "protocol.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/parallel.h"

namespace rlinsight {
namespace {

struct DescribeProcess {
  static constexpr std::string_view kName = "introduce";
  using Item = AtSite;
  struct Result {
    std::string version;
    std::string host;
    unsigned usable_cores = 1;
    unsigned host_cores = 1;
    std::string paths_fault;
  };

  Result operator()(AtSite /*process*/, Process& here) const {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    return {RLINSIGHT_VERSION, host.data(), usable_cores(), std::thread::hardware_concurrency(),
            here.paths_fault};
  }
};

}  // namespace

Cluster::Cluster(Network* network, std::optional<unsigned> jobs)
    : network_(network), processes_(network == nullptr ? 1 : network->size()) {
  for (const AtSite process : every_process()) add_site({process.site});
  const auto answers = collect(DescribeProcess{}, every_process());
  std::map<std::string, unsigned> sharing;
  for (const auto& answer : answers) ++sharing[answer.host];
  for (std::size_t process = 0; process < answers.size(); ++process) {
    const auto& [version, host, usable, host_cores, paths_fault] = answers[process];
    if (version != answers.front().version) {
      throw Error(fmt::format("{} runs version {}, and {} runs {}. Run the same rlinsight-mpi on every node.",
                              host, version, answers.front().host, answers.front().version));
    }
    processes_[process] = {host, jobs.value_or(std::clamp(host_cores / sharing[host], 1U, usable))};
  }
  here_.jobs = processes_.front().jobs;
  const auto faulty = std::ranges::find_if(answers, [](const auto& one) { return !one.paths_fault.empty(); });
  if (faulty != answers.end()) {
    log::warning(
        fmt::format("a node that cannot read the settings looks for files at the root's paths. On {}: {}",
                    faulty->host, faulty->paths_fault));
  }
}

std::vector<AtSite> Cluster::every_process() const {
  std::vector<AtSite> all(processes_.size());
  for (std::uint32_t process = 0; process < all.size(); ++process) all[process].site = process;
  return all;
}

std::size_t Cluster::total_jobs() const {
  std::size_t total = 0;
  for (const ProcessInfo& process : processes_) total += process.jobs;
  return total;
}

std::uint32_t Cluster::add_site(std::vector<std::uint32_t> processes) {
  sites_.push_back(std::move(processes));
  return static_cast<std::uint32_t>(sites_.size() - 1);
}

std::vector<std::uint32_t> Cluster::processes_at(const std::set<std::uint32_t>& sites) const {
  std::vector<std::uint32_t> processes(sites.empty() ? processes_.size() : 0);
  std::iota(processes.begin(), processes.end(), 0);
  if (!sites.empty()) processes = sites_[*sites.begin()];
  for (const std::uint32_t site : sites)
    std::erase_if(processes,
                  [&](std::uint32_t one) { return !std::ranges::binary_search(sites_[site], one); });
  return processes;
}

// The largest item goes first, each to the process with the fewest bytes per thread so far.
Cluster::Assignment Cluster::assign_items(const std::vector<ItemRequirements>& requirements) const {
  constexpr std::uint64_t kCostOfOpening = 64 << 10;  // in bytes read, so that tiny files are spread too
  std::vector<std::size_t> order(requirements.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t index) { return requirements[index].bytes; });

  Assignment assignment(processes_.size());
  std::vector<std::uint64_t> loads(processes_.size());
  std::map<std::set<std::uint32_t>, std::vector<std::uint32_t>> able;
  for (const std::size_t index : order) {
    const auto [entry, is_new] = able.try_emplace(requirements[index].sites);
    if (is_new) entry->second = processes_at(entry->first);
    if (entry->second.empty())
      throw Error("the files of one capture lie on different nodes. Put them on one.");
    const std::uint32_t process = std::ranges::min(entry->second, {}, [&](auto one) { return loads[one]; });
    assignment[process].push_back(index);
    loads[process] += (requirements[index].bytes + kCostOfOpening) / processes_[process].jobs;
  }
  return assignment;
}

// Returns how many processes got one.
std::size_t Cluster::send_requests(const Work& work, const Assignment& assignment) {
  std::size_t busy = 0;
  for (std::uint32_t process = 1; process < assignment.size(); ++process) {
    if (assignment[process].empty()) continue;
    protocol::Request request{std::string(work.task), work.settings(), {}, processes_[process].jobs};
    for (const std::size_t index : assignment[process]) request.items.push_back(work.item(index));
    network_->send({process, wire::encode(request)});
    ++busy;
  }
  return busy;
}

void Cluster::take_replies(const Work& work, const Assignment& assignment, std::size_t busy) {
  using Kind = protocol::Reply::Kind;
  std::optional<Error> failure;
  while (busy > 0) {
    const Message message = network_->receive().value_or(Message{});
    bytes_received_ += message.bytes.size();
    const auto reply = wire::decode<protocol::Reply>(message.bytes);
    if (reply.kind == Kind::Result) work.take(assignment[message.peer].at(reply.item), reply.bytes);
    if (reply.kind != Kind::Result) --busy;
    if (reply.kind == Kind::Failed && !failure) {
      failure.emplace(
          fmt::format("process {} on {}: {}", message.peer, processes_[message.peer].host, reply.bytes),
          reply.code);
    }
  }
  if (failure) throw Error(*failure);
}

void Cluster::run_work(const Work& work) {
  const Assignment assignment = assign_items(work.requirements);
  std::atomic<bool> given_up = false;
  const auto run_own_share = [&] {
    parallel_for(assignment.front().size(), here_.jobs, [&](std::size_t index) {
      if (!given_up) work.run_here(assignment.front()[index]);
    });
  };
  const std::size_t busy = send_requests(work, assignment);
  if (busy == 0) return run_own_share();

  std::future<void> own_share = std::async(std::launch::async, run_own_share);
  try {
    take_replies(work, assignment, busy);
  } catch (...) {
    given_up = true;
    throw;  // the future waits for its thread
  }
  own_share.get();
}

}  // namespace rlinsight
