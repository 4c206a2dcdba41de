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
};

// Whether a stage runs a backward pass.
enum class Backward : std::uint8_t { Unknown, Never, Expected };

struct GmmDump {
  ExpertBand band;  // says whose dump it is; has no layers yet
  Backward backward = Backward::Unknown;
  std::vector<GroupList> lists;  // distinct
  std::vector<GmmCall> calls;    // in recording order
  bool synthetic = false;
};

}  // namespace rlinsight
