// Fills in why the devices of a capture's spans were idle.
#pragma once

#include <optional>
#include <span>

#include "../digest.h"
#include "../process_work.h"
#include "wait_causes.h"

namespace rlinsight {

class IdleExplainer {
 public:
  IdleExplainer(const Trace& trace, const StageTable& stages, std::size_t processes)
      : trace_(trace), stages_(stages), processes_(processes) {}

  // `spans` are the process's, by start and measured. `bursts` are those of its only span, if any.
  void explain(std::int64_t process, const ProcessWork& work, const std::vector<GapsOfDevice>& gaps,
               std::span<Span> spans, std::vector<Burst>& bursts);

 private:
  const Trace& trace_;
  const StageTable& stages_;
  std::size_t processes_;
  std::optional<idle::Host> host_;  // a capture without device work needs none
};

// Gives them to the span, as far as they fit into its `idle_time`.
void set_idle_parts(Span& span, IdleParts parts);

}  // namespace rlinsight
