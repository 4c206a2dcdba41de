#include "engine.h"

#include <algorithm>
#include <array>
#include <deque>

#include "rlinsight/base/error.h"

namespace rlinsight::sim {
namespace {

// Between two actions, the host is in the interpreter. Scopes begin and end there.
constexpr Nanos kBetweenActions = kMicrosecond;
constexpr Nanos kScopeInset = 50;

enum class Progress : std::uint8_t { Unlaunched, Queued, Started, Ended };

struct StreamState {
  std::deque<std::size_t> queue;
  Nanos free = 0;
};

struct RankState {
  std::size_t next = 0;  // the host's action
  Nanos now = 0;         // of the host
  std::vector<Progress> progress;
  std::deque<std::size_t> latest_launches;  // at most a queue's depth
  std::array<StreamState, kStreams> streams;
};

// Every time is a maximum of earlier ones plus a cost, so events need no global order: each rank goes as far
// as it can, and is taken up again when a collective that it stands in has ended.
class Execution {
 public:
  Execution(const Hardware& hardware, std::vector<Program>& programs, std::vector<Call>& calls)
      : hardware_(hardware), programs_(programs), calls_(calls), arrivals_(calls.size()) {
    for (const Program& program : programs) {
      runnable_.push_back(states_.size());
      states_.push_back({.now = program.start, .progress = std::vector<Progress>(program.actions.size())});
    }
  }

  void run() {
    while (!runnable_.empty()) {
      const std::size_t rank = runnable_.front();
      runnable_.pop_front();
      bool moved = true;
      while (moved) {
        moved = step_host(states_[rank], programs_[rank].actions);
        for (StreamState& stream : states_[rank].streams) moved |= step_stream(rank, stream);
      }
    }
    for (const RankState& state : states_) {
      if (std::ranges::count(state.progress, Progress::Ended) != std::ssize(state.progress))
        throw Error("the simulated ranks wait for each other for ever");
    }
  }

 private:
  bool step_host(RankState& state, std::vector<Action>& actions) const {
    if (state.next == actions.size()) return false;
    if (state.progress[state.next] == Progress::Unlaunched && !launch(state, actions)) return false;
    Action& action = actions[state.next];
    Nanos returned = action.launch.end;
    if (action.operation->effect == Effect::CopyOut) {
      if (state.progress[state.next] != Progress::Ended) return false;
      returned = action.device.end + hardware_.launch_latency;
    }
    action.host = {state.now, returned + action.host_cost / 4};
    state.now = action.host.end + kBetweenActions;
    ++state.next;
    return true;
  }

  // The runtime's call takes the third quarter of the host's cost.
  bool launch(RankState& state, std::vector<Action>& actions) const {
    Action& action = actions[state.next];
    action.launch = {state.now + action.host_cost / 2, state.now + action.host_cost - action.host_cost / 4};
    if (action.operation->effect == Effect::Function) {
      state.progress[state.next] = Progress::Ended;
      return true;
    }
    if (action.operation->launches()) {
      if (std::ssize(state.latest_launches) == hardware_.queue_depth) {
        const std::size_t oldest = state.latest_launches.front();
        if (state.progress[oldest] != Progress::Ended) return false;
        action.launch.end = std::max(action.launch.end, actions[oldest].device.end);
        state.latest_launches.pop_front();
      }
      state.latest_launches.push_back(state.next);
    }
    state.streams.at(action.stream).queue.push_back(state.next);
    state.progress[state.next] = Progress::Queued;
    return true;
  }

  bool step_stream(std::size_t rank, StreamState& stream) {
    if (stream.queue.empty()) return false;
    const std::size_t index = stream.queue.front();
    if (states_[rank].progress[index] == Progress::Queued) start(rank, index, stream.free);
    if (states_[rank].progress[index] != Progress::Ended) return false;
    const Action& action = programs_[rank].actions[index];
    stream.free = action.device.end + (action.operation->launches() ? hardware_.kernel_gap : 0);
    stream.queue.pop_front();
    return true;
  }

  void start(std::size_t rank, std::size_t index, Nanos stream_free) {
    std::vector<Action>& actions = programs_[rank].actions;
    std::vector<Progress>& progress = states_[rank].progress;
    Action& action = actions[index];
    Nanos ready = std::max(stream_free, action.launch.end + hardware_.launch_latency);
    if (action.after != kNone) {
      const auto awaited = static_cast<std::size_t>(action.after);
      if (progress[awaited] != Progress::Ended) return;
      ready = std::max(ready, actions[awaited].device.end + hardware_.kernel_gap);
    }
    action.device = {ready, ready + action.device_cost};
    progress[index] = action.call == kNone ? Progress::Ended : Progress::Started;
    if (action.call != kNone) arrive(action);
  }

  void arrive(const Action& action) {
    const auto index = static_cast<std::size_t>(action.call);
    Call& call = calls_[index];
    call.last_arrival = std::max(call.last_arrival, action.device.start);
    call.transfer = std::max(call.transfer, action.device_cost);
    if (++arrivals_[index] < call.parts.size()) return;
    for (const Call::Part& part : call.parts) {
      const auto rank = static_cast<std::size_t>(part.rank);
      Action& member = programs_[rank].actions[part.action];
      member.device.end = call.last_arrival + call.transfer + member.end_delay;
      states_[rank].progress[part.action] = Progress::Ended;
      runnable_.push_back(rank);
    }
  }

  const Hardware& hardware_;
  std::vector<Program>& programs_;
  std::vector<Call>& calls_;
  std::vector<std::size_t> arrivals_;  // by call
  std::vector<RankState> states_;
  std::deque<std::size_t> runnable_;
};

void time_scopes(Program& program) {
  for (Scope& scope : program.scopes) {
    const Nanos margin = kBetweenActions / 2 - (scope.depth + 1) * kScopeInset;
    scope.time = {program.actions[scope.first].host.start - margin,
                  program.actions[scope.last].host.end + margin};
  }
}

}  // namespace

// The members of a group, or two neighbours, make their calls in the same order.
std::vector<Call> Engine::pair_calls(std::vector<Program>& programs) {
  using Channel = std::pair<int, int>;  // a group, and the lower of two neighbours in it
  std::map<Channel, std::vector<std::size_t>> calls_of;
  std::vector<Call> calls;
  for (int rank = 0; rank < std::ssize(programs); ++rank) {
    std::map<Channel, std::size_t> made;
    std::vector<Action>& actions = programs[static_cast<std::size_t>(rank)].actions;
    for (std::size_t index = 0; index < actions.size(); ++index) {
      Action& action = actions[index];
      if (!action.operation->is_comm()) continue;
      const Channel channel{layout_.number_of(layout_.group_of(action.role, rank)),
                            std::min(rank, action.peer)};
      std::vector<std::size_t>& known = calls_of[channel];
      const std::size_t number = made[channel]++;
      if (number == known.size()) {
        known.push_back(calls.size());
        calls.emplace_back();
      }
      calls[known[number]].parts.push_back({rank, index});
      action.call = static_cast<std::int32_t>(known[number]);
      action.sequence = ++sequences_[{rank, action.role}];
    }
  }
  for (const Call& call : calls) {
    const Call::Part first = call.parts.front();
    const Action& action = programs[static_cast<std::size_t>(first.rank)].actions[first.action];
    const int members = action.peer == kNone ? layout_.group_of(action.role, first.rank).size : 2;
    if (std::ssize(call.parts) != members) throw Error("a simulated rank leaves out a collective");
  }
  return calls;
}

std::vector<Call> Engine::run(std::vector<Program>& programs) {
  std::vector<Call> calls = pair_calls(programs);
  Execution(hardware_, programs, calls).run();
  for (Program& program : programs) time_scopes(program);
  return calls;
}

}  // namespace rlinsight::sim
