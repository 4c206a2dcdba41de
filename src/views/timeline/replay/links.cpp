// Which task waits for which on another stream, and which the host waits for. A profile has the calls that
// make a stream wait, but seldom their events, so the order of the calls and the recorded times decide. No
// link contradicts the recording.
#include <algorithm>
#include <map>
#include <utility>

#include "program.h"
#include "rlinsight/base/search_near.h"

namespace rlinsight::replay {
namespace {

constexpr std::size_t kRecentStreams = 32;
constexpr std::size_t kMostOpenCalls = 64;
constexpr std::size_t kMostOpenWaits = 8;
// A launch that waits for a task so close before it is slow for another reason than a full queue.
constexpr std::uint32_t kShortestQueue = 16;

// A call of cudaStreamWaitEvent or its kin.
struct WaitCall {
  Nanos time = 0;
  // Set if the profiler recorded its event.
  OptionalId<StreamId> stream;
  StreamId awaited_stream{};
  Nanos recorded = 0;
};

std::vector<WaitCall> wait_calls_of(const Program& program) {
  const Trace& trace = program.trace;
  std::vector<WaitCall> calls;
  calls.reserve(program.knows_host ? trace.stream_waits.size() : 0);
  RequestingCalls requests(trace);
  for (const StreamWait& wait : trace.stream_waits) {
    if (!program.knows_host || trace.threads[trace.host_ops[wait.call].thread].process != program.process)
      continue;
    WaitCall& call = calls.emplace_back(WaitCall{requests.of(wait.call).time.start});
    if (!wait.stream || !wait.stream->id || !wait.event) continue;
    const EventRecord& record = trace.event_records[*wait.event];
    if (record.stream && record.stream->id)
      call = {call.time, wait.stream->id, *record.stream->id, trace.host_ops[record.call].time.start};
  }
  if (!std::ranges::is_sorted(calls, {}, &WaitCall::time))
    std::ranges::stable_sort(calls, {}, &WaitCall::time);
  return calls;
}

class Linker {
 public:
  explicit Linker(Program& program)
      : program_(program), wait_calls_(wait_calls_of(program)), streams_(program.streams) {}

  void link_all() {
    reserve_tables();
    for (position_ = 0; position_ <= program_.size; ++position_) {
      link_blocks();
      if (position_ < program_.size) link_task(program_.task(position_));
    }
    if (!std::ranges::is_sorted(program_.links)) std::ranges::sort(program_.links);
    program_.links.erase(std::ranges::unique(program_.links).begin(), program_.links.end());
  }

 private:
  using Positions = std::vector<std::uint32_t>;

  struct Stream {
    Positions tasks;
    Nanos end = -kLatestTime;  // of the last
    bool is_serial = true;     // none starts before the previous one ends
    std::size_t found = 0;     // by the latest search

    void add(std::uint32_t position, Interval time) {
      tasks.push_back(position);
      is_serial &= time.start >= std::exchange(end, time.end);
    }

    // The last task of those that have ended. Only in a serial stream do all searches find the same.
    template <typename HasEnded>
    std::optional<std::uint32_t> last_that(const HasEnded& has_ended) {
      found = is_serial
                  ? partition_point_near(tasks, found, has_ended)
                  : static_cast<std::size_t>(std::ranges::partition_point(tasks, has_ended) - tasks.begin());
      return found == 0 ? std::nullopt : std::optional(tasks[found - 1]);
    }
  };

  // Tables that grew by themselves would leave as much again behind.
  void reserve_tables() {
    std::vector<std::uint32_t> sizes(streams_.size());
    std::size_t long_launches = 0;
    for (std::uint32_t position = 0; position < program_.size; ++position) {
      ++sizes[stream_at(position)];
      long_launches += has_long_launch(program_, position) ? 1 : 0;
    }
    for (std::size_t stream = 0; stream < sizes.size(); ++stream)
      streams_[stream].tasks.reserve(sizes[stream]);
    program_.full_queues.reserve(long_launches);
    program_.awaited.reserve(long_launches + 2 * program_.blocks.size());
  }

  [[nodiscard]] Interval time_at(std::uint32_t position) const {
    return program_.time_of(program_.task(position));
  }
  [[nodiscard]] std::uint32_t stream_at(std::uint32_t position) const {
    return program_.task(position).stream;
  }

  // Rounded or drifting times can make a task seem to end just after the start of one that waited for it.
  [[nodiscard]] bool ends_before(std::uint32_t position, Interval waiter) const {
    const Interval time = time_at(position);
    const Nanos leeway = std::min(std::max(time.length(), waiter.length()) / 500, 200 * kMicrosecond);
    return time.end <= waiter.start + std::min(leeway, time.length() / 4);
  }

  void link_task(const Task& task) {
    const Interval time = program_.time_of(task);
    if (!program_.op_of(task)) return streams_[task.stream].add(position_, time);
    // The kernels of a graph have no waits of their own.
    const bool sees_waits = !wait_calls_.empty() && task.is_launched &&
                            (position_ == 0 || program_.task(position_ - 1).issued != task.issued);
    const bool has_waited = read_wait_calls(task.issued);
    awaited_.clear();
    const bool is_told = take_told_waits(task.stream, time);
    // A collective's last wait is that of its own stream, for the work that was launched before it.
    if (task.is_call && has_waited && !is_told) open_waits_.pop_back();
    if ((task.is_call || has_waited || !sees_waits) && !is_told) await_last_work(time);
    if (!task.is_call || open_waits_.size() >= kMostOpenWaits)
      resolve_waits(time, std::uint32_t{task.stream});
    if (!sees_waits) {
      await_exposed_calls(time);
      await_prefetch(task, time);
    }

    Nanos ready = task.is_launched ? task.handed_over + 2 * kAfterLaunch : -kLatestTime;
    ready = std::max(ready, streams_[task.stream].end);
    for (const std::uint32_t one : awaited_) ready = std::max(ready, time_at(one).end);
    if (time.start > ready + kAfterOp) await_latest(ready, time);
    for (const std::uint32_t one : awaited_) {
      if (stream_at(one) != task.stream) program_.links.push_back({position_, one});
      if (!task.is_call && program_.task(one).is_call) close_call(one);
    }
    note_task(task, time);
  }

  void link_blocks() {
    std::vector<Block>& blocks = program_.blocks;
    if (has_long_launch(program_, position_)) {
      Block launch = block_of_launch(program_.task(position_), position_);
      while (next_block_ < blocks.size() && comes_before(blocks[next_block_], launch))
        link_block(blocks[next_block_++]);
      link_block(launch);
      if (launch.awaited > 0) program_.full_queues.push_back({position_, launch.first_awaited});
    }
    while (next_block_ < blocks.size() && blocks[next_block_].position == position_)
      link_block(blocks[next_block_++]);
  }

  void link_block(Block& block) {
    if (block.kind == Block::Kind::Gloo) return;
    // The host's clock and the device's differ by a little.
    const Nanos leeway = std::min(block.time.length() / 500, 200 * kMicrosecond) + kAfterLaunch;
    const bool is_whole = block.kind == Block::Kind::Device || block.kind == Block::Kind::Stream;
    const Interval end{block.time.end + (is_whole ? leeway : 0), block.time.end + leeway};
    awaited_.clear();
    if (is_whole) {
      read_wait_calls(block.time.start);
      if (last_work_) take_told_waits(stream_at(*last_work_), end);
      await_last_work(end);
      resolve_waits(end);
    }
    if (block.kind == Block::Kind::Device) {
      for (const std::uint32_t stream : recent_) await_if_ended(streams_[stream].tasks.back(), end);
    }
    // What ends while the call returns is chance.
    const auto is_its_cause = [&](std::uint32_t one) {
      return time_at(one).end + 10 * kAfterLaunch >= end.start;
    };
    if (std::ranges::none_of(awaited_, is_its_cause)) await_latest(block.time.start, end);
    if (block.kind == Block::Kind::FullQueue)
      std::erase_if(awaited_, [&](std::uint32_t one) { return position_ - one < kShortestQueue; });
    for (const std::uint32_t one : awaited_) {
      if (is_whole && program_.task(one).is_call) close_call(one);
    }
    block.first_awaited = static_cast<std::uint32_t>(program_.awaited.size());
    block.awaited = static_cast<std::uint32_t>(awaited_.size());
    program_.awaited.insert(program_.awaited.end(), awaited_.begin(), awaited_.end());
  }

  // Returns whether any lacks its event.
  bool read_wait_calls(Nanos until) {
    const std::size_t before = open_waits_.size();
    for (; next_wait_ < wait_calls_.size() && wait_calls_[next_wait_].time <= until; ++next_wait_) {
      const WaitCall& call = wait_calls_[next_wait_];
      if (!call.stream) {
        if (open_waits_.size() < before + kMostOpenCalls) open_waits_.push_back(position_);
        continue;
      }
      const Positions& earlier = streams_[index_of(call.awaited_stream)].tasks;
      const auto after = std::ranges::upper_bound(
          earlier, call.recorded, {}, [&](std::uint32_t one) { return program_.task(one).issued; });
      if (after != earlier.begin()) told_[index_of(*call.stream)].push_back(*std::prev(after));
    }
    return open_waits_.size() > before;
  }

  bool take_told_waits(std::uint32_t stream, Interval waiter) {
    if (told_.empty()) return false;
    const auto told = told_.extract(stream);
    if (!told) return false;
    for (const std::uint32_t one : told.mapped()) await_if_ended(one, waiter);
    return true;
  }

  void await_if_ended(std::uint32_t position, Interval waiter) {
    if (ends_before(position, waiter)) awaited_.push_back(position);
  }

  void await_last_work(Interval waiter) {
    if (last_work_) await_if_ended(*last_work_, waiter);
  }

  // Each wait of the working stream is for the latest collective that had ended when the stream went on.
  // Collectives that were launched after the wait follow that one too.
  void resolve_waits(Interval waiter, std::optional<std::uint32_t> stream = {}) {
    for (const std::uint32_t launched : open_waits_) {
      std::optional<std::uint32_t> latest;
      for (const std::uint32_t call : open_calls_) {
        if (call < launched && ends_before(call, waiter) &&
            (!latest || time_at(call).end >= time_at(*latest).end))
          latest = call;
      }
      if (!latest) {
        await_side_stream(launched, waiter, stream);
        continue;
      }
      awaited_.push_back(*latest);
      close_call(*latest);
      const auto last = std::min<std::size_t>(position_, launched + kMostOpenCalls);
      for (std::uint32_t later = launched; later < last; ++later) {
        if (stream_at(later) != stream_at(*latest) && program_.op_of(program_.task(later)) &&
            ends_before(*latest, time_at(later)))
          program_.links.push_back({later, *latest});
      }
    }
    open_waits_.clear();
  }

  // With no collective to wait for, it is the work of another stream that ended last and is not awaited yet.
  void await_side_stream(std::uint32_t launched, Interval waiter, std::optional<std::uint32_t> own) {
    std::optional<std::uint32_t> latest;
    for (const std::uint32_t stream : recent_) {
      if (stream == own) continue;
      const auto last = streams_[stream].last_that(
          [&](std::uint32_t one) { return one < launched && ends_before(one, waiter); });
      if (!last) continue;
      const std::uint32_t one = *last;
      if (program_.task(one).is_call || std::ranges::count(awaited_, one) > 0) continue;
      if (!latest || time_at(one).end > time_at(*latest).end) latest = one;
    }
    if (latest) awaited_.push_back(*latest);
  }

  // Without the host's calls, a prefetched all-gather is needed by the work that starts with the next one.
  void await_prefetch(const Task& task, Interval time) {
    constexpr Nanos kTogether = 20 * kMicrosecond;
    if (!task.is_call && prefetched_) await_if_ended(*std::exchange(prefetched_, std::nullopt), time);
    const auto gathers = [&](const Task& one) {
      return one.is_call &&
             program_.trace.collectives[CollectiveId{one.id}].call.kind == CollectiveKind::AllGather;
    };
    if (!gathers(task)) return;
    const auto previous = std::exchange(last_gather_, position_);
    if (!previous || !last_work_ || *last_work_ < *previous) return;
    if (time.start - time_at(*last_work_).start > kTogether) {
      prefetched_ = previous;
    } else if (ends_before(*previous, time_at(*last_work_))) {
      program_.links.push_back({*last_work_, *previous});
    }
  }

  // Without the host's calls, the device waited for the collectives during which it did no work.
  void await_exposed_calls(Interval waiter) {
    for (const std::uint32_t call : open_calls_) {
      if (!last_work_ || ends_before(*last_work_, time_at(call))) await_if_ended(call, waiter);
    }
  }

  // The task that ended last between the two explains why the waiter did not start sooner.
  void await_latest(Nanos since, Interval waiter) {
    std::optional<std::uint32_t> latest;
    for (const std::uint32_t stream : recent_) {
      if (streams_[stream].end <= since) continue;
      const auto last =
          streams_[stream].last_that([&](std::uint32_t one) { return ends_before(one, waiter); });
      if (!last || time_at(*last).end <= since) continue;
      latest = last;
      since = time_at(*latest).end;
    }
    if (latest) awaited_.push_back(*latest);
  }

  // With it, the earlier ones of its stream have ended.
  void close_call(std::uint32_t call) {
    std::erase_if(open_calls_,
                  [&](std::uint32_t one) { return one <= call && stream_at(one) == stream_at(call); });
  }

  void note_task(const Task& task, Interval time) {
    streams_[task.stream].add(position_, time);
    if (recent_.empty() || recent_.back() != task.stream) {
      std::erase(recent_, std::uint32_t{task.stream});
      if (recent_.size() == kRecentStreams) recent_.erase(recent_.begin());
      recent_.push_back(task.stream);
    }
    if (task.is_call) {
      if (open_calls_.size() == kMostOpenCalls) open_calls_.erase(open_calls_.begin());
      open_calls_.push_back(position_);
      return;
    }
    last_work_ = position_;
    // Without waits, nothing can tell any more who needs a collective that ran beside work.
    if (wait_calls_.empty())
      std::erase_if(open_calls_, [&](std::uint32_t one) { return time_at(one).start < time.start; });
  }

  Program& program_;
  const std::vector<WaitCall> wait_calls_;
  std::size_t next_wait_ = 0;
  std::size_t next_block_ = 0;
  std::uint32_t position_ = 0;
  std::vector<Stream> streams_;
  std::vector<std::uint32_t> recent_;  // streams, the latest last
  std::optional<std::uint32_t> last_work_;
  std::optional<std::uint32_t> last_gather_;
  std::optional<std::uint32_t> prefetched_;  // that the next work waits for
  Positions open_calls_;                     // that no work waits for yet
  Positions open_waits_;                     // since the last work: how many tasks came before each
  std::map<std::uint32_t, Positions> told_;  // by stream: what its next task waits for
  Positions awaited_;                        // by the task or block at hand
};

}  // namespace

void infer_links(Program& program) {
  // Then each task waits only for the one before it.
  if (program.streams == 1 && !program.knows_host && program.trace.collectives.empty()) return;
  Linker(program).link_all();
}

}  // namespace rlinsight::replay
