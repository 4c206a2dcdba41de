#pragma once

#include <cstdint>
#include <vector>

#include "../timeline.h"

namespace rlinsight {

// What a worker's own sends and receives say about its place in a pipeline. The first stage computes before
// it sends anything, and the others must first receive.
struct PipelineSigns {
  std::uint64_t sends = 0;  // and receives, in its median span that has any
  bool receives_first = false;
  bool opens_idle = false;  // it does next to nothing before, whatever the others do
  bool is_sure = false;  // its spans begin with the stage or step, and not just anywhere; or its kernel says
                         // that it receives
};

// By worker.
std::vector<PipelineSigns> pipeline_signs_of(const Timeline& timeline);

}  // namespace rlinsight
