#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "../graph/gloo_calls.h"
#include "rlinsight/trace/launches.h"

// What one process asked for, in the order in which it did, and what waited for what. Its threads count as
// one host, since they take turns.
namespace rlinsight::replay {

// What an op takes to start when nothing holds it up. The route that did hold it up gets the recorded gap.
inline constexpr Nanos kAfterLaunch = 5 * kMicrosecond;
inline constexpr Nanos kAfterOp = 1500;

// A device op, or a call of gloo.
struct Task {
  Nanos issued = 0;       // the start of the call that asked for it; without one, its place among those
  Nanos handed_over = 0;  // when that call had done its part
  std::uint32_t id = 0;   // its CollectiveId if it has one, or else its DeviceOpId
  std::uint32_t stream : 30 = 0;  // gloo's threads follow the trace's streams
  bool is_call : 1 = false;
  bool is_launched : 1 = false;
};

// Tasks are known by their positions.
struct Link {
  std::uint32_t waiter = 0;
  std::uint32_t awaited = 0;

  friend auto operator<=>(const Link&, const Link&) = default;
};

// The host stands still.
struct Block {
  enum class Kind : std::uint8_t {
    Device,
    Stream,
    Event,
    FullQueue,  // a long launch
    Gloo,
  };

  Interval time;
  Kind kind = Kind::Device;
  std::uint32_t position = 0;       // so many tasks come before it
  std::uint32_t first_awaited = 0;  // its part of Program::awaited
  std::uint32_t awaited = 0;
};

// A long launch that waited for room in the device's queue. There can be one for each task, so it is kept in
// less space than its Block.
struct FullQueue {
  std::uint32_t position = 0;
  std::uint32_t awaited = 0;  // index into Program::awaited
};

inline Block block_of_launch(const Task& task, std::uint32_t position) {
  return {{task.issued, task.handed_over}, Block::Kind::FullQueue, position};
}

// A launch comes before another block with the same times.
inline bool comes_before(const Block& one, const Block& other) {
  return std::pair(one.position, one.time) < std::pair(other.position, other.time);
}

struct Program {
  const Trace& trace;
  std::int64_t process = 0;
  bool knows_host = false;              // it has launches, or no device
  bool lacks_synchronisations = false;  // none was recorded
  std::size_t streams = 0;
  std::uint32_t size = 0;  // its number of tasks
  // Empty if the tasks are just the trace's ops, which a copy would double.
  std::vector<Task> listed;
  IdTable<DeviceOpId, OptionalId<CollectiveId>> calls;  // only then, and if there are any
  std::vector<Block> blocks;                            // in order; without those of full queues
  std::vector<FullQueue> full_queues;                   // by position
  std::vector<std::uint32_t> awaited;                   // by the blocks
  std::vector<Link> links;  // sorted; each task also follows its launch, and the previous of its stream

  [[nodiscard]] Task task(std::uint32_t position) const {
    return listed.empty() ? unlaunched_task(DeviceOpId{position}) : listed[position];
  }
  [[nodiscard]] Task unlaunched_task(DeviceOpId id) const {
    const DeviceOp& op = trace.ops[id];
    const bool is_call = calls.has(id) && calls[id];
    return {op.time.start, op.time.start, is_call ? index_of(*calls[id]) : index_of(id),
            index_of(StreamId{op.stream}), is_call};
  }
  [[nodiscard]] std::span<const std::uint32_t> awaited_by(const Block& block) const {
    return std::span(awaited).subspan(block.first_awaited, block.awaited);
  }
  [[nodiscard]] Interval time_of(const Task& task) const {
    return task.is_call ? trace.collectives[CollectiveId{task.id}].time : trace.ops[DeviceOpId{task.id}].time;
  }
  [[nodiscard]] OptionalId<DeviceOpId> op_of(const Task& task) const {
    return task.is_call ? trace.collectives[CollectiveId{task.id}].op : DeviceOpId{task.id};
  }
};

// Goes through the blocks of both kinds, in order.
class BlockReader {
 public:
  explicit BlockReader(const Program& program) : program_(program) { find_next(); }

  [[nodiscard]] bool is_at(std::uint32_t position) const { return next_ && next_->position == position; }
  [[nodiscard]] const Block& next() const { return *next_; }
  Block take() {
    const Block block = *next_;
    find_next();
    return block;
  }

 private:
  void find_next();

  const Program& program_;
  std::size_t block_ = 0;
  std::size_t full_queue_ = 0;
  std::optional<Block> next_;
};

// In a profile without synchronisations, a host that is silent until just after its device is done waited for
// it.
inline bool seems_to_wait(Interval silence, Nanos device_done) {
  const Nanos after = silence.end - device_done;
  return silence.length() > kMillisecond && after >= 0 &&
         after <= std::min(silence.length() / 50, kMillisecond);
}

Program program_of(const Trace& trace, std::int64_t process, const Requests& requests,
                   std::span<const GlooCall> gloo);

// The parts of program_of.
void add_blocks(Program& program, const std::set<ThreadId>& launchers, std::span<const GlooCall> gloo);
bool has_long_launch(const Program& program, std::uint32_t position);
void infer_links(Program& program);

}  // namespace rlinsight::replay
