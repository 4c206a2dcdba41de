#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "program.h"

// What a profiler sees of an action, in no particular format.
namespace rlinsight::sim {

enum class HostEventKind : std::uint8_t {
  Function,
  Operator,    // has the action's operands
  Arguments,   // torch's record_param_comms
  Annotation,  // "nccl:all_reduce"
  Launch,
  Runtime,  // any other call of the runtime
};

struct HostEvent {
  HostEventKind kind = HostEventKind::Operator;
  std::string_view name;
  Interval time;
  int order = 0;  // of a runtime's call: how many calls after the launch it comes, from -2 to 1
};

// CUPTI numbers all calls of the runtime in order. Each action gets room for its four.
inline std::int64_t launch_correlation(std::int64_t action_number) { return 4 * action_number; }

// The calls of one action as torch makes them on CUDA, the outer before the inner.
class HostEvents {
 public:
  explicit HostEvents(const Action& action);

  [[nodiscard]] const HostEvent* begin() const { return events_.data(); }
  [[nodiscard]] const HostEvent* end() const { return events_.data() + count_; }

 private:
  void add(HostEventKind kind, std::string_view name, Interval time, int order = 0) {
    events_.at(count_++) = {kind, name, time, order};
  }
  void add_collective(const Action& action);

  std::array<HostEvent, 7> events_;
  std::size_t count_ = 0;
};

// The dimensions of each input tensor.
std::vector<std::vector<std::int64_t>> operands_of(const Action& action);

// A rank's buffers in a collective.
struct Elements {
  std::int64_t in = 0;
  std::int64_t out = 0;
};
Elements elements_of(const Action& action, const Group& group);

// torch's "Comms Id", which is equal on all members of a collective.
std::uint64_t shared_id(int group_number, std::int32_t sequence);

}  // namespace rlinsight::sim
