// An order of the nodes in which each comes after all that it depends on. Every replay uses it.
#include <algorithm>
#include <utility>

#include "run_graph.h"

namespace rlinsight::replay {
namespace {

// A collective's end follows its start among the nodes, but is needed only by what waits for it. So a process
// passes over it, and stops at the first node that has an edge from an end whose join is not complete.
//
// A join that holds up any process watches one of its missing inputs, so a call of 10,000 ranks wakes each
// of them once.
class Orderer {
 public:
  explicit Orderer(RunGraph& run)
      : run_(run),
        joins_(run.joins.size()),
        is_passed_(run.join_of.size()),
        watchers_(run.join_of.size(), kNone) {
    for (const Process& process : run.processes) {
      runnable_.push_back(static_cast<std::uint32_t>(processes_.size()));
      processes_.push_back(
          {process.first_node, process.first_node + static_cast<std::uint32_t>(process.flow->times.size())});
    }
    std::ranges::reverse(runnable_);
  }

  void order_all() {
    for (std::uint32_t stuck = 0; stuck < processes_.size();) {
      while (!runnable_.empty()) {
        const std::uint32_t process = runnable_.back();
        runnable_.pop_back();
        advance(process);
      }
      if (processes_[stuck].next == processes_[stuck].end) {
        ++stuck;
      } else {
        break_circle(stuck);
      }
    }
  }

 private:
  struct ProcessState {
    std::uint32_t next = 0;
    std::uint32_t end = 0;
    std::uint32_t obstacle = kNone;  // the open node that holds it up
    std::uint32_t next_waiter = kNone;
  };

  struct JoinState {
    std::uint32_t checked = 0;  // so many of its inputs have been passed
    std::uint32_t first_waiter = kNone;
    std::uint32_t next_watcher = kNone;
    bool watches = false;
  };

  // The join whose inputs set the node.
  [[nodiscard]] std::uint32_t join_behind(std::uint32_t node) const {
    const std::uint32_t join = run_.join_of[node];
    return join == kNone || run_.joins[join].hand_over == kNone ? join : run_.joins[join].hand_over;
  }

  // An input that has not been passed, or kNone.
  std::uint32_t missing_input(std::uint32_t join) {
    if (join == kNone) return kNone;
    const auto inputs = run_.inputs_of(run_.joins[join]);
    std::uint32_t& checked = joins_[join].checked;
    while (checked < inputs.size() && is_passed_[inputs[checked].node]) ++checked;
    return checked < inputs.size() ? inputs[checked].node : kNone;
  }

  // The open node that `node` has to wait for, or kNone.
  std::uint32_t obstacle_of(const Process& process, std::uint32_t node) {
    const std::uint32_t join = join_behind(node);
    if (join != kNone && run_.joins[join].kind != Join::Kind::Call && missing_input(join) != kNone)
      return node;
    for (const Edge& edge : process.flow->edges.into(node - process.first_node)) {
      if (missing_input(join_behind(process.first_node + edge.from)) != kNone)
        return process.first_node + edge.from;
    }
    return kNone;
  }

  void advance(std::uint32_t index) {
    ProcessState& state = processes_[index];
    const std::uint32_t first = state.next;
    for (; state.next < state.end; ++state.next) {
      state.obstacle = obstacle_of(run_.processes[index], state.next);
      if (state.obstacle != kNone) {
        const std::uint32_t join = join_behind(state.obstacle);
        state.next_waiter = std::exchange(joins_[join].first_waiter, index);
        if (!joins_[join].watches) watch_or_wake(join);
        break;
      }
      is_passed_[state.next] = true;
      for (std::uint32_t join = watchers_[state.next]; join != kNone;)
        watch_or_wake(std::exchange(join, joins_[join].next_watcher));
    }
    if (state.next > first)
      run_.order.push_back(
          {index, first, state.next, run_.section_at(run_.parts[run_.part_at(first)], first)});
  }

  void watch_or_wake(std::uint32_t join) {
    const std::uint32_t missing = missing_input(join);
    JoinState& state = joins_[join];
    state.watches = missing != kNone;
    if (state.watches) {
      state.next_watcher = std::exchange(watchers_[missing], join);
      return;
    }
    for (std::uint32_t one = std::exchange(state.first_waiter, kNone); one != kNone;
         one = processes_[one].next_waiter)
      runnable_.push_back(one);
  }

  // Processes wait for each other in a circle only if a call was matched or a hand-over inferred wrongly. One
  // of them then goes on alone.
  void break_circle(std::uint32_t process) {
    const auto awaited = [&](std::uint32_t one) {
      return run_.parts[run_.part_at(missing_input(join_behind(processes_[one].obstacle)))].process;
    };
    for (std::uint32_t ahead = awaited(process); ahead != process; ahead = awaited(awaited(ahead)))
      process = awaited(process);
    const std::uint32_t node = processes_[process].obstacle;
    std::uint32_t* link = &joins_[join_behind(node)].first_waiter;
    while (*link != process) link = &processes_[*link].next_waiter;
    *link = processes_[process].next_waiter;
    runnable_.push_back(process);
    const Join join = run_.joins[std::exchange(run_.join_of[node], kNone)];
    if (join.kind == Join::Kind::Call) end_alone(run_.processes[process], node, join);
  }

  void end_alone(const Process& process, std::uint32_t end, Join join) {
    const std::vector<FlowCall>& calls = process.flow->calls;
    join.lacks_ranks = true;
    join.part = run_.part_at(end - 1);
    join.section = run_.section_at(run_.parts[join.part], end - 1);
    join.flow_call = static_cast<std::uint32_t>(
        std::ranges::lower_bound(calls, end - 1 - process.first_node, {}, &FlowCall::start) - calls.begin());
    join.length = process.time_of(end) - process.time_of(end - 1);
    join.certain = std::min(join.certain, join.length);
    run_.join_of[end] = run_.add(join, std::array{JoinInput{end - 1}});
    joins_.emplace_back();
  }

  RunGraph& run_;
  std::vector<ProcessState> processes_;
  std::vector<JoinState> joins_;
  std::vector<std::uint32_t> runnable_;
  std::vector<bool> is_passed_;
  std::vector<std::uint32_t> watchers_;  // by node, the first of a list of joins
};

}  // namespace

void put_in_order(RunGraph& run) { Orderer(run).order_all(); }

}  // namespace rlinsight::replay
