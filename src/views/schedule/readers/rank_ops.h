#pragma once

#include <string>

#include "../schedule.h"
#include "rank_file.h"

namespace rlinsight::primus {

// The sizes that label ops without ids.
struct PipelineShape {
  std::uint32_t stages = 1;
  std::uint32_t chunks = 1;
  std::uint32_t micro_batches = 0;  // 0 if unknown
};

struct RankOps {
  PipelineRank rank;                    // without its number and figures
  std::array<std::size_t, 3> listed{};  // ops by kind, whole or not
  bool labels_inferred = false;
  std::string unequal;           // names the first two arrays that differ in length
  std::uint64_t bad_values = 0;  // ops with a time or an id that cannot be
  bool doubtful_total = false;
};

RankOps ops_of(const RankEntry& entry, const PipelineShape& shape);

}  // namespace rlinsight::primus
