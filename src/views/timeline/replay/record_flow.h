#pragma once

#include <span>

#include "../operators/attribution.h"
#include "../process_work.h"
#include "flow.h"
#include "rlinsight/base/stage_table.h"
#include "scenario.h"

namespace rlinsight::replay {

// Makes the flows of a capture's processes.
class FlowRecorder {
 public:
  // `cuts` is how many nodes all of them may have only so that a path can be drawn.
  FlowRecorder(const Trace& trace, const StageTable& stages, Attribution& attribution,
               std::span<const Scenario> scenarios, std::size_t cuts)
      : trace_(trace), stages_(stages), attribution_(attribution), scenarios_(scenarios), cuts_(cuts) {}

  // An engine's capture can go on through training, so it is divided where its device pauses.
  Flow record(std::int64_t process, const ProcessWork& work, std::span<const Span> spans, bool is_engines);

 private:
  const Trace& trace_;
  const StageTable& stages_;
  Attribution& attribution_;
  std::span<const Scenario> scenarios_;
  std::size_t cuts_;
};

}  // namespace rlinsight::replay
