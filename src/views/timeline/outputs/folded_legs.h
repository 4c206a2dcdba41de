#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "../replay/replay.h"

namespace rlinsight {

// One leg, or a run of short ones. Its worker, stage and kind are then those with most of its time.
struct FoldedLeg : PathLeg {
  std::uint32_t count = 1;
  // The range of workers that it visits.
  std::uint32_t first_worker = 0;
  std::uint32_t last_worker = 0;
};

// Joins neighbours that are shorter than `least` until they last that long. Their times still add up.
std::vector<FoldedLeg> folded_legs(std::span<const PathLeg> legs, Nanos least);

// The `least` that leaves at most `most` legs in all, and one more for each step; 0 if they are that few.
Nanos folding_length(const Replay& replay, std::size_t most);

}  // namespace rlinsight
