// Runs a program once, with moments in place of times, and keeps only the nodes of its flow.
#include "reduce.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <utility>

#include "routes.h"

namespace rlinsight::replay {
namespace {

// More host time between two launches is a pause.
constexpr Nanos kLongestHostStep = 200 * kMicrosecond;
// A longer gap before an op is no latency, and nothing recorded explains it.
constexpr Nanos kLongestLatency = 50 * kMicrosecond;
constexpr std::size_t kMostSources = 6;
constexpr std::uint8_t kManyWaiters = 255;

double real(Nanos time) { return static_cast<double>(time); }

struct StreamState {
  Moment end;  // of its last task
  std::uint32_t last = 0;
  bool is_in_stretch = false;
  bool is_listed = false;  // among those that have moved since the last cut
};

struct Input {
  const Moment* moment = nullptr;
  Nanos delay = 0;
};

// The ends of tasks that are no longer the last of their stream, by position. A host that waits for room in
// the queue needs one for each launch, so their storage is used again.
class KeptEnds {
 public:
  void keep(std::uint32_t position, const Moment& end) {
    if (spare_.empty()) spare_.push_back(&all_.emplace_back());
    if (!kept_.try_emplace(position, spare_.back()).second) return;
    *spare_.back() = end;
    spare_.pop_back();
  }

  [[nodiscard]] const Moment* find(std::uint32_t position) const {
    const auto found = kept_.find(position);
    return found == kept_.end() ? nullptr : found->second;
  }

  void drop(std::uint32_t position) {
    const auto found = kept_.find(position);
    if (found == kept_.end()) return;
    spare_.push_back(found->second);
    kept_.erase(found);
  }

 private:
  std::deque<Moment> all_;
  std::vector<Moment*> spare_;
  boost::unordered_flat_map<std::uint32_t, Moment*> kept_;
};

class Reducer {
 public:
  Reducer(const Reduction& reduction, std::span<const float> factors)
      : in_(reduction), program_(reduction.program), factors_(factors), streams_(program_.streams) {
    flow_.knows_host = program_.knows_host;
    if (!program_.links.empty() || !program_.awaited.empty()) waiters_.resize(program_.size);
    for (const Link& link : program_.links) count_waiter(link.awaited);
    for (const std::uint32_t awaited : program_.awaited) count_waiter(awaited);
  }

  Flow run() && {
    for (const StretchRange& range : in_.ranges) {
      run_outside(range.time.start);
      open(range.time.start, range.span);
      while (next_time() < range.time.end) step();
      close_range(range.time.end);
    }
    run_outside(kLatestTime);
    return std::move(flow_);
  }

 private:
  void count_waiter(std::uint32_t position) {
    if (waiters_[position] < kManyWaiters) ++waiters_[position];
  }

  [[nodiscard]] bool is_at_block() const { return blocks_.is_at(position_); }

  [[nodiscard]] Nanos next_time() const {
    if (is_at_block()) return blocks_.next().time.start;
    return position_ < program_.size ? program_.task(position_).issued : kLatestTime;
  }

  void step() {
    if (is_at_block()) return block(blocks_.take());
    start(program_.task(position_));
    ++position_;
  }

  void run_outside(Nanos until) {
    while (next_time() < until) {
      if (is_at_block()) {
        for (const std::uint32_t awaited : program_.awaited_by(blocks_.take())) release(awaited);
        continue;
      }
      open(next_time(), std::nullopt);
      do {
        step();
      } while (next_time() < std::min(until, std::max(busy_until_, host_.time()) + in_.long_pause));
      close(busy_until_ <= std::min(until, next_time()));
    }
  }

  void open(Nanos time, std::optional<std::uint32_t> span) {
    flow_.stretches.push_back(
        {.first_section = static_cast<std::uint32_t>(flow_.sections.size()), .span = span});
    open_section();
    host_.become(add_open_node(flow_, time), time);
    busy_until_ = last_cut_ = time;
  }

  void open_section() { flow_.sections.push_back({static_cast<std::uint32_t>(flow_.times.size())}); }

  void end_section() {
    Section& section = flow_.sections.back();
    section.host = static_cast<float>(launched_.host);
    section.pause = static_cast<float>(launched_.pause);
    section.work = static_cast<float>(launched_.work);
    launched_ = {};
  }

  // Without its synchronisations, the host is taken to wait for the work that ends within its range.
  void close_range(Nanos end) {
    if (program_.knows_host &&
        !(program_.lacks_synchronisations && seems_to_wait({host_.time(), end}, busy_until_))) {
      advance_host(end);
    } else {
      inputs_.clear();
      for (const std::uint32_t stream : in_stretch_) {
        if (streams_[stream].end.time() <= end + kMillisecond) inputs_.push_back({&streams_[stream].end, 0});
      }
      meet(host_, 0, end);
      pass_gap(host_, end);
    }
    close(false);
  }

  void close(bool returns_when_finished) {
    cut();
    Stretch& stretch = flow_.stretches.back();
    stretch.returned = host_.make_node(flow_);
    for (const std::uint32_t index : std::exchange(in_stretch_, {})) {
      StreamState& stream = streams_[index];
      host_.follow(stream.end, 0, stream.end.time() > host_.time());
      if (host_.sources() > kMostSources) host_.make_node(flow_);
      stream.is_in_stretch = false;
    }
    stretch.finished = host_.make_node(flow_);
    if (returns_when_finished) stretch.returned = stretch.finished;
    end_section();
  }

  void cut() {
    if (!host_.is_node()) host_.make_node(flow_);
    for (const std::uint32_t index : moved_) {
      StreamState& stream = streams_[index];
      if (!stream.end.is_node()) stream.end.make_node(flow_);
      stream.is_listed = false;
    }
    moved_.clear();
    last_cut_ = std::max(busy_until_, host_.time());
  }

  void advance_host(Nanos until) {
    const Nanos seen = std::min(until, in_.recorded_until) - host_.time();
    if (seen > 0) {
      const Nanos brief = std::min(seen, kLongestHostStep);
      const Route route{.host = real(brief), .pause = real(seen - brief)};
      host_.pass({seen, route, PathClass::Host});
      launched_ += route;
    }
    const Nanos unseen = until - host_.time();
    if (unseen > 0) host_.pass({unseen, {.rest = real(unseen)}, PathClass::Unknown});
  }

  // Makes `moment` follow the inputs. All arrive by `time`, and the last is what it waited for.
  void meet(Moment& moment, Nanos own_delay, Nanos time) {
    if (moment.is_reached()) {
      const Nanos delay = std::min(own_delay, time - moment.time());
      if (delay != 0) moment.pass({delay, {.rest = real(delay)}, PathClass::Launch});
    }
    for (const Input& input : inputs_) {
      const Nanos delay = std::min(input.delay, time - input.moment->time());
      moment.follow(*input.moment, delay,
                    !moment.is_reached() || input.moment->time() + delay > moment.time());
    }
    if (moment.sources() > kMostSources && spare_nodes_ > 0) {
      --spare_nodes_;
      moment.make_node(flow_);
    }
    while (moment.sources() > kMostSources) moment.drop_slackest_source();
  }

  void pass_gap(Moment& moment, Nanos until) {
    const Nanos gap = until - moment.time();
    if (gap <= 0) return;
    if (gap <= kLongestLatency) return moment.pass({gap, {.rest = real(gap)}, PathClass::Launch});
    const Route route = program_.knows_host ? Route{.rest = real(gap)} : Route{.pause = real(gap)};
    moment.pass({gap, route, PathClass::Unknown});
    launched_ += route;
  }

  void block(const Block& block) {
    advance_host(block.time.start);
    inputs_.clear();
    Nanos ready = host_.time();
    for (const std::uint32_t awaited : program_.awaited_by(block)) {
      add_input(awaited, kAfterLaunch);
      ready = std::max(ready, program_.time_of(program_.task(awaited)).end);
    }
    const Nanos end = std::max(block.time.end, host_.time());
    // A call that finds all done costs only the host's time.
    if (ready == host_.time()) advance_host(std::min(end, ready + kLongestLatency));
    meet(host_, 0, end);
    pass_gap(host_, end);
    for (const std::uint32_t awaited : program_.awaited_by(block)) release(awaited);
  }

  void add_input(std::uint32_t position, Nanos delay) {
    const StreamState& stream = streams_[program_.task(position).stream];
    if (stream.last == position) return inputs_.push_back({&stream.end, delay});
    if (const Moment* const kept = kept_.find(position)) inputs_.push_back({kept, delay});
  }

  void release(std::uint32_t position) {
    if (waiters_[position] < kManyWaiters) --waiters_[position];
    if (waiters_[position] == 0) kept_.drop(position);
  }

  void start(const Task& task) {
    const Interval time = program_.time_of(task);
    StreamState& stream = streams_[task.stream];
    if (task.is_launched) advance_host(task.handed_over);
    if (task.is_call || std::max(time.start, host_.time()) - last_cut_ >= in_.resolution) cut();
    if (!waiters_.empty() && stream.end.is_reached() && waiters_[stream.last] > 0)
      kept_.keep(stream.last, stream.end);

    inputs_.clear();
    if (task.is_launched || !stream.is_in_stretch) inputs_.push_back({&host_, kAfterLaunch});
    const std::size_t first_link = next_link_;
    for (; next_link_ < program_.links.size() && program_.links[next_link_].waiter == position_; ++next_link_)
      add_input(program_.links[next_link_].awaited, kAfterOp);
    meet(stream.end, kAfterOp, time.start);
    for (std::size_t link = first_link; link < next_link_; ++link) release(program_.links[link].awaited);
    pass_launch_queue(task, stream.end, time.start);
    pass_gap(stream.end, time.start);

    if (task.is_call) {
      run_call(task, stream.end, time);
    } else {
      run_op(DeviceOpId{task.id}, stream.end, time);
    }
    stream.last = position_;
    if (!std::exchange(stream.is_listed, true)) moved_.push_back(task.stream);
    if (!std::exchange(stream.is_in_stretch, true)) in_stretch_.push_back(task.stream);
    busy_until_ = std::max(busy_until_, time.end);
  }

  // torch_npu and gloo launch from threads of their own, which can fall behind.
  void pass_launch_queue(const Task& task, Moment& moment, Nanos start) const {
    const auto op = program_.op_of(task);
    if (op && (program_.trace.queued_calls.empty() || !task.is_launched)) return;
    const Nanos behind =
        (op ? std::min(launch_of(program_.trace, *op)->time.end, start) : start) - moment.time();
    if (behind > 0) moment.pass({behind, {.host = real(behind)}, PathClass::Host});
  }

  void run_call(const Task& task, Moment& moment, Interval time) {
    const CollectiveCall& call = program_.trace.collectives[CollectiveId{task.id}].call;
    flow_.sections.back().bytes =
        static_cast<float>(std::max(call.input_bytes, call.output_bytes).value_or(0));
    flow_.calls.push_back({task.id, moment.make_node(flow_)});
    end_section();
    open_section();
    moment.become(add_open_node(flow_, time.end), time.end);
    spare_nodes_ += 2;
  }

  void run_op(DeviceOpId op, Moment& moment, Interval time) {
    const Route route{.work = real(time.length()) * (factors_.empty() ? 1 : factors_[index_of(op)])};
    moment.pass({time.length(), route, path_class_of(in_.classes[index_of(op)])});
    launched_ += route;
  }

  const Reduction& in_;
  const Program& program_;
  std::span<const float> factors_;
  Flow flow_;

  std::uint32_t position_ = 0;
  BlockReader blocks_{program_};
  std::size_t next_link_ = 0;
  Moment host_;
  std::vector<StreamState> streams_;
  std::vector<std::uint32_t> moved_;
  std::vector<std::uint32_t> in_stretch_;
  // By task: how many have yet to wait for it. The few with kManyWaiters are kept for good. Empty if nothing
  // waits.
  std::vector<std::uint8_t> waiters_;
  KeptEnds kept_;
  std::vector<Input> inputs_;
  Route launched_;  // in the open section
  Nanos busy_until_ = 0;
  Nanos last_cut_ = 0;
  std::size_t spare_nodes_ = 0;  // many streams must not make a flow grow with their kernels
};

}  // namespace

Flow reduce(const Reduction& reduction, std::span<const float> factors) {
  return Reducer(reduction, factors).run();
}

}  // namespace rlinsight::replay
