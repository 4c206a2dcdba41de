// An order of the nodes in which each comes after all that it depends on. Every replay uses it.
#include <algorithm>
#include <utility>

#include "cursor.h"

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
        is_passed_(run.sections),
        watchers_(run.sections, kNone),
        open_(run.slots, kNone) {
    for (const Process& process : run.processes) {
      runnable_.push_back(static_cast<std::uint32_t>(processes_.size()));
      processes_.push_back({Cursor(process, process.flow->edges)});
    }
    std::ranges::reverse(runnable_);
  }

  void order_all() {
    for (std::uint32_t stuck = 0; stuck < processes_.size();) {
      while (!runnable_.empty()) {
        const std::uint32_t process = runnable_.back();
        runnable_.pop_back();
        prefetch();
        advance(process);
      }
      if (processes_[stuck].at.is_done()) {
        ++stuck;
      } else {
        break_circle(stuck);
      }
    }
  }

 private:
  struct ProcessState {
    Cursor at;
    std::uint32_t obstacle = kNone;  // the section whose open node holds it up
    std::uint32_t next_waiter = kNone;
  };

  struct JoinState {
    std::uint32_t checked = 0;  // so many of its inputs have been passed
    std::uint32_t first_waiter = kNone;
    std::uint32_t next_watcher = kNone;
    bool watches = false;
  };

  [[gnu::always_inline]] void prefetch() const {
    constexpr std::size_t kAhead = 3;
    if (runnable_.size() < kAhead) return;
    const Cursor& at = processes_[runnable_[runnable_.size() - kAhead]].at;
    at.prefetch();
    __builtin_prefetch(open_.data() + at.first_slot());
    __builtin_prefetch(run_.join_of.data() + at.section());
    __builtin_prefetch(watchers_.data() + at.section());
  }

  // The join whose inputs set the section's open node.
  [[nodiscard]] std::uint32_t join_behind(std::uint32_t section) const {
    const std::uint32_t join = run_.join_of[section];
    return join == kNone || run_.joins[join].hand_over == kNone ? join : run_.joins[join].hand_over;
  }

  // An input that has not been passed, or kNone.
  std::uint32_t missing_input(std::uint32_t join) {
    if (join == kNone) return kNone;
    const auto inputs = run_.inputs_of(run_.joins[join]);
    std::uint32_t& checked = joins_[join].checked;
    while (checked < inputs.size() && is_passed_[inputs[checked].section]) ++checked;
    return checked < inputs.size() ? inputs[checked].section : kNone;
  }

  // The section whose open node it has to wait for, or kNone.
  std::uint32_t obstacle_of(const Cursor& at) {
    if (at.is_open()) {
      const std::uint32_t join = join_behind(at.section());
      const bool waits =
          join != kNone && run_.joins[join].kind != Join::Kind::Call && missing_input(join) != kNone;
      return waits ? at.section() : kNone;
    }
    for (const Edge& edge : at.edges()) {
      std::uint32_t& section = open_[at.slot_of(edge.from)];
      if (section != kNone && missing_input(join_behind(section)) != kNone) return section;
      section = kNone;
    }
    return kNone;
  }

  void advance(std::uint32_t index) {
    ProcessState& state = processes_[index];
    Cursor& at = state.at;
    const std::uint32_t first = at.node();
    for (; !at.is_done(); at.next()) {
      state.obstacle = obstacle_of(at);
      if (state.obstacle != kNone) {
        const std::uint32_t join = join_behind(state.obstacle);
        state.next_waiter = std::exchange(joins_[join].first_waiter, index);
        if (!joins_[join].watches) watch_or_wake(join);
        break;
      }
      open_[at.slot_of(at.node())] = at.is_open() ? at.section() : kNone;
      if (!at.is_outlet()) continue;
      is_passed_[at.section()] = true;
      for (std::uint32_t join = watchers_[at.section()]; join != kNone;)
        watch_or_wake(std::exchange(join, joins_[join].next_watcher));
    }
    if (at.node() > first) run_.order.push_back({index, at.node()});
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
      return run_.parts[run_.part_of(missing_input(join_behind(processes_[one].obstacle)))].process;
    };
    for (std::uint32_t ahead = awaited(process); ahead != process; ahead = awaited(awaited(ahead)))
      process = awaited(process);
    const std::uint32_t section = processes_[process].obstacle;
    std::uint32_t* link = &joins_[join_behind(section)].first_waiter;
    while (*link != process) link = &processes_[*link].next_waiter;
    *link = processes_[process].next_waiter;
    runnable_.push_back(process);
    const Join join = run_.joins[std::exchange(run_.join_of[section], kNone)];
    if (join.kind == Join::Kind::Call) end_alone(run_.processes[process], section, join);
  }

  // The call whose end opens the section.
  void end_alone(const Process& process, std::uint32_t section, Join join) {
    join.lacks_ranks = true;
    join.section = section - 1;
    join.part = run_.part_of(join.section);
    const std::uint32_t start = run_.outlet_of(join.section);
    join.length = process.time_of(start + 1) - process.time_of(start);
    join.certain = std::min(join.certain, join.length);
    run_.join_of[section] = run_.add(join, std::array{JoinInput{join.section}});
    joins_.emplace_back();
  }

  RunGraph& run_;
  std::vector<ProcessState> processes_;
  std::vector<JoinState> joins_;
  std::vector<std::uint32_t> runnable_;
  std::vector<bool> is_passed_;          // by section, for its outlet
  std::vector<std::uint32_t> watchers_;  // likewise, the first of a list of joins
  std::vector<std::uint32_t> open_;  // by slot: the section of an open node whose join may not be complete
};

}  // namespace

void put_in_order(RunGraph& run) { Orderer(run).order_all(); }

}  // namespace rlinsight::replay
