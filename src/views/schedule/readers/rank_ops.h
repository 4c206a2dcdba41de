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
  std::optional<std::uint32_t>
      group;  // micro-batches that pass through a chunk in a row; by default `stages`
};

struct RankOps {
  PipelineRank rank;                    // without its number and figures
  std::array<std::size_t, 3> listed{};  // ops by kind, whole or not
  bool labels_inferred = false;
  std::string unequal;           // names the first two arrays that differ in length
  std::uint64_t bad_values = 0;  // ops with a time or an id that cannot be
  bool doubtful_total = false;
  bool chosen = true;
};

RankOps ops_of(const RankEntry& entry, const PipelineShape& shape);

// Megatron's microbatch_group_size_per_vp_stage, if the length of this rank's warm-up tells it.
std::optional<std::uint32_t> group_size_in(const RankEntry& entry, const PipelineShape& shape,
                                           std::uint32_t rank);

}  // namespace rlinsight::primus
