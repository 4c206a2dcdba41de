#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heatmap.h"

// The grouped matmuls of a dump as they were recorded, before they become layers.
namespace rlinsight {

inline constexpr std::size_t kMostExperts = 65'536;
inline constexpr std::int64_t kLargestLoad = std::int64_t{1} << 40U;  // so that sums stay exact

// Numbered as the operator's group_list_type argument.
enum class GroupListType : std::uint8_t { Cumulative, Counts, Pairs };
enum class TypeSource : std::uint8_t { Override, DumpJson, OpName, Values };

struct GroupList {
  std::vector<std::int64_t> values;  // none is negative
  bool two_columns = false;

  friend auto operator<=>(const GroupList&, const GroupList&) = default;
};

// A numbered layer in a module's name: "model.layers" and 3 of "Module.model.layers.3.mlp.Moe.forward.0".
struct ModuleLayer {
  std::string list;
  std::uint32_t number = 0;

  friend auto operator<=>(const ModuleLayer&, const ModuleLayer&) = default;
};

struct GmmCall {
  std::string op;  // "NPU.npu_grouped_matmul"
  std::uint64_t number = 0;
  std::string file;                   // relative to input.path
  std::optional<std::uint32_t> list;  // into GmmDump::lists; none if its file is lost
  std::optional<GroupListType> type;
  TypeSource source = TypeSource::Values;
  std::optional<std::int64_t> rows;  // of the input, which the loads add up to
  bool described = false;            // dump.json has its entry
  bool recompute = false;
  bool weight_gradient = false;
  bool follows_backward = false;         // dump.json has a backward entry before it
  std::optional<std::uint64_t> weights;  // a hash of their statistics
  // Into GmmDump::modules: the layer that made the call, if msprobe records a module when it starts, and if
  // it does when it ends.
  std::optional<std::uint32_t> module_before;
  std::optional<std::uint32_t> module_after;
};

// Whether a stage runs a backward pass.
enum class Backward : std::uint8_t { Unknown, Never, Expected };

struct GmmDump {
  ExpertBand band;  // says whose dump it is; has no layers yet
  Backward backward = Backward::Unknown;
  std::vector<GroupList> lists;  // distinct
  std::vector<GmmCall> calls;    // in recording order
  bool synthetic = false;
  bool skips_calls = false;  // some may be lost, and it is unknown how many
  std::vector<ModuleLayer> modules;
};

}  // namespace rlinsight
