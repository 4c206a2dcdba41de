#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "flame.h"
#include "node_index.h"
#include "rlinsight/base/diagnostics.h"
#include "rlinsight/base/name_pool.h"

// The stacks of one file or capture, as every reader of the flame view gives them.
namespace rlinsight {

struct FrameName {
  std::string_view name;
  std::string_view file;
};

// py-spy's "name (file:line)" or "name (file)", or else as torch_frame.
FrameName text_frame(std::string_view text);
// The same for flame.folded, where an annotation such as "FSDP::forward (layers.3)" is a name as a whole.
FrameName stored_frame(std::string_view text);
// torch's "file(line): name", also with its space as an underscore. Any other text is a name.
FrameName torch_frame(std::string_view text);

// Stores each distinct function and stack once. A node's parent comes before it.
class StackTree {
 public:
  // Object addresses and counters are cut from the name, since they differ between calls, ranks and runs.
  // So are the arguments of a process, which are private.
  std::uint32_t function(FrameName frame);
  // For a name from another tree. Cutting it again could make two functions one.
  std::uint32_t copied_function(FrameName frame);
  std::uint32_t child(std::uint32_t parent, std::uint32_t function);

  [[nodiscard]] FrameName name_of(std::uint32_t function) const;
  [[nodiscard]] std::size_t function_count() const { return functions_.size(); }
  [[nodiscard]] const std::vector<FlameNode>& nodes() const { return nodes_; }

 private:
  NamePool functions_;  // the name, a zero byte and the file
  std::string key_;
  std::vector<FlameNode> nodes_;
  NodeIndex children_;  // by the parent plus one, and the function
};

// Sums weights by node and group.
class StackTally {
 public:
  StackTally() = default;
  // Finished sums, which are only to be read.
  explicit StackTally(std::vector<FlameWeight> sums) : weights_(std::move(sums)) {}

  void add(const FlameWeight& weight);
  [[nodiscard]] const std::vector<FlameWeight>& weights() const { return weights_; }

 private:
  std::vector<FlameWeight> weights_;
  NodeIndex places_;  // by node and group
};

// One tally for each unit. Time is tallied in whole nanoseconds, whose sums are exact.
struct UnitTallies {
  std::array<StackTally, 3> tallies = std::array<StackTally, 3>();  // for g++ 12: see cluster/fields.h

  StackTally& operator[](FlameUnit unit) { return tallies[static_cast<std::size_t>(unit)]; }
  const StackTally& operator[](FlameUnit unit) const { return tallies[static_cast<std::size_t>(unit)]; }
  [[nodiscard]] bool has(FlameUnit unit) const { return !(*this)[unit].weights().empty(); }
  [[nodiscard]] bool empty() const {
    return !has(FlameUnit::Samples) && !has(FlameUnit::Milliseconds) && !has(FlameUnit::Bytes);
  }
};

// Numbers groups in order of arrival.
class GroupPool {
 public:
  std::uint32_t intern(const FlameGroup& group);
  [[nodiscard]] const std::vector<FlameGroup>& groups() const { return groups_; }

 private:
  std::vector<FlameGroup> groups_;
  std::map<FlameGroup, std::uint32_t> ids_;
};

struct StackProfile {
  std::string file;  // relative to input.path
  std::string format;
  std::string identity;  // as Trace::identity
  std::optional<std::int64_t> step;
  bool synthetic = false;
  bool idle_only = false;                // an earlier report kept nothing but the time of an idle device
  std::vector<DeviceTime> device_times;  // empty where idle time is unknown

  StackTree tree;
  GroupPool groups;
  UnitTallies weights;
  Diagnostics diagnostics;
};

// Tells apart threads of one name by their order: "worker", "worker #2". Their ids would differ between ranks
// and runs, and their order seldom does.
class ThreadLabels {
 public:
  std::string next(const std::string& name, const std::string& suffix = "");

 private:
  std::map<std::string, std::size_t> uses_;
};

}  // namespace rlinsight
