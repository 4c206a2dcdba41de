// An order of the nodes in which each comes after all that it depends on. Every replay uses it.
#include <algorithm>
#include <utility>

#include "run_graph.h"

namespace rlinsight::replay {
namespace {

// A collective's end follows its start among the nodes, but is needed only by what waits for it. So a process
// passes over it, and stops at the first node that has an edge from an end whose join is not complete.
class Orderer {
 public:
  explicit Orderer(RunGraph& run) : run_(run), checked_(run.joins.size()) {
    for (const Process& process : run.processes) {
      runnable_.push_back(static_cast<std::uint32_t>(next_.size()));
      next_.push_back(process.first_node);
    }
    is_passed_.resize(run.join_of.size());
    watchers_.resize(run.join_of.size(), kNone);
    next_watcher_.resize(run.processes.size(), kNone);
    waiting_.assign(run.processes.size(), kNone);
    std::ranges::reverse(runnable_);
  }

  void order_all() {
    for (std::uint32_t stuck = 0; stuck < next_.size();) {
      while (!runnable_.empty()) {
        const std::uint32_t process = runnable_.back();
        runnable_.pop_back();
        advance(process);
      }
      if (next_[stuck] == end_of(stuck)) {
        ++stuck;
      } else {
        break_circle(stuck);
      }
    }
  }

 private:
  [[nodiscard]] std::uint32_t end_of(std::uint32_t process) const {
    const Process& own = run_.processes[process];
    return own.first_node + static_cast<std::uint32_t>(own.flow->times.size());
  }

  // An input that has not been passed, or kNone.
  std::uint32_t missing_input(std::uint32_t index) {
    if (index == kNone) return kNone;
    const Join& join = run_.joins[index];
    if (join.hand_over != kNone) return missing_input(join.hand_over);
    const auto inputs = run_.inputs_of(join);
    std::uint32_t& checked = checked_[index];
    while (checked < inputs.size() && is_passed_[inputs[checked].node]) ++checked;
    return checked < inputs.size() ? inputs[checked].node : kNone;
  }

  // The open node that `node` has to wait for, or kNone.
  std::uint32_t obstacle_of(const Process& process, std::uint32_t node) {
    const std::uint32_t join = run_.join_of[node];
    if (join != kNone && run_.joins[join].kind != Join::Kind::Call && missing_input(join) != kNone)
      return node;
    for (const Edge& edge : process.flow->edges.into(node - process.first_node)) {
      if (missing_input(run_.join_of[process.first_node + edge.from]) != kNone)
        return process.first_node + edge.from;
    }
    return kNone;
  }

  void advance(std::uint32_t index) {
    const Process& process = run_.processes[index];
    const std::uint32_t first = next_[index];
    std::uint32_t& node = next_[index];
    for (; node < end_of(index); ++node) {
      waiting_[index] = obstacle_of(process, node);
      if (waiting_[index] != kNone) {
        watch(index, missing_input(run_.join_of[waiting_[index]]));
        break;
      }
      is_passed_[node] = true;
      for (std::uint32_t one = watchers_[node]; one != kNone; one = next_watcher_[one])
        runnable_.push_back(one);
    }
    if (node > first)
      run_.order.push_back({index, first, node, run_.section_at(run_.parts[run_.part_at(first)], first)});
  }

  void watch(std::uint32_t process, std::uint32_t node) {
    next_watcher_[process] = std::exchange(watchers_[node], process);
  }

  [[nodiscard]] std::uint32_t watched_by(std::uint32_t process) {
    return missing_input(run_.join_of[waiting_[process]]);
  }

  // Processes wait for each other in a circle only if a call was matched or a hand-over inferred wrongly. One
  // of them then goes on alone.
  void break_circle(std::uint32_t process) {
    const auto awaited = [&](std::uint32_t one) { return run_.parts[run_.part_at(watched_by(one))].process; };
    for (std::uint32_t ahead = awaited(process); ahead != process; ahead = awaited(awaited(ahead)))
      process = awaited(process);
    std::uint32_t* link = &watchers_[watched_by(process)];
    while (*link != process) link = &next_watcher_[*link];
    *link = next_watcher_[process];
    runnable_.push_back(process);

    const std::uint32_t node = waiting_[process];
    Join join = run_.joins[std::exchange(run_.join_of[node], kNone)];
    if (join.kind != Join::Kind::Call) return;
    const Process& own = run_.processes[process];
    const std::vector<FlowCall>& calls = own.flow->calls;
    join.lacks_ranks = true;
    join.part = run_.part_at(node - 1);
    join.section = run_.section_at(run_.parts[join.part], node - 1);
    join.flow_call = static_cast<std::uint32_t>(
        std::ranges::lower_bound(calls, node - 1 - own.first_node, {}, &FlowCall::start) - calls.begin());
    join.length = own.time_of(node) - own.time_of(node - 1);
    join.certain = std::min(join.certain, join.length);
    run_.join_of[node] = run_.add(join, std::array{JoinInput{node - 1}});
    checked_.push_back(0);
  }

  RunGraph& run_;
  std::vector<std::uint32_t> waiting_;  // by process: the open node that holds it up
  std::vector<std::uint32_t> checked_;  // by join: so many of its inputs have been passed
  std::vector<std::uint32_t> next_;     // by process
  std::vector<std::uint32_t> runnable_;
  std::vector<bool> is_passed_;
  // By node, a list of the processes that go on once it is passed.
  std::vector<std::uint32_t> watchers_;
  std::vector<std::uint32_t> next_watcher_;
};

}  // namespace

void put_in_order(RunGraph& run) { Orderer(run).order_all(); }

}  // namespace rlinsight::replay
