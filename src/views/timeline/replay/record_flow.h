#pragma once

#include <span>

#include "../operators/attribution.h"
#include "../process_work.h"
#include "flow.h"
#include "program.h"
#include "rlinsight/base/stage_table.h"
#include "scenario.h"

namespace rlinsight::replay {

// Makes the flows of a capture's processes.
class FlowRecorder {
 public:
  // `cuts` is how many nodes all of them may have only so that a path can be drawn.
  FlowRecorder(const Trace& trace, const StageTable& stages, std::span<const Scenario> scenarios,
               std::size_t cuts)
      : trace_(trace), stages_(stages), scenarios_(scenarios), cuts_(cuts) {}

  // An engine's capture can go on through training, so it is divided where its device pauses.
  [[nodiscard]] Flow record(const Program& program, const ProcessWork& work, Attribution& attribution,
                            std::span<const Span> spans, bool is_engines) const;

 private:
  const Trace& trace_;
  const StageTable& stages_;
  std::span<const Scenario> scenarios_;
  std::size_t cuts_;
};

}  // namespace rlinsight::replay
