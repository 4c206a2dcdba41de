#include "culprits.h"

namespace rlinsight {

std::vector<Culprit> timeline_culprits(const Diagnosis& diagnosis) {
  std::vector<Culprit> culprits;
  for (const TimelineFinding& finding : diagnosis.findings) {
    const auto stage = finding.evidence ? finding.evidence->stage : std::nullopt;
    for (const std::uint32_t worker : finding.culprits)
      culprits.push_back({worker, stage, finding.kind->culprit_tag});
  }
  return culprits;
}

}  // namespace rlinsight
