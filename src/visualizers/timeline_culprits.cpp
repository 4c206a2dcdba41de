#include "timeline_culprits.h"

#include <algorithm>
#include <iterator>

namespace rlinsight {
namespace {

std::string_view culprit_tag(const Finding& finding) {
  if (finding.kind == "straggler") return "straggler";
  if (finding.kind == "long_tail") return "long tail";
  return finding.kind == "clock_skew" ? "clock skew" : "";
}

}  // namespace

std::vector<Finding> timeline_findings(const Report& report) {
  std::vector<Finding> findings;
  std::ranges::copy_if(report.findings, std::back_inserter(findings), [](const Finding& finding) {
    return finding.evidence || finding.kind == "regression";
  });
  return findings;
}

std::vector<Culprit> timeline_culprits(const Report& report) {
  const Timeline& timeline = report.timeline.value();

  std::vector<Culprit> culprits;
  for (const Finding& finding : report.findings) {
    const std::string_view tag = culprit_tag(finding);
    if (tag.empty() || !finding.evidence || !finding.evidence->worker) continue;
    // The evidence shows one worker, but a tail is a whole replica's, and a clock a whole host's.
    const std::uint32_t shown = *finding.evidence->worker;
    const auto shares_blame = [&](std::uint32_t worker) {
      if (timeline.workers[worker].replica != finding.replica) return false;
      if (finding.kind == "clock_skew")
        return std::ranges::binary_search(finding.evidence->same_clock, worker);
      return finding.replica && !finding.rank;
    };
    for (std::uint32_t worker = 0; worker < timeline.workers.size(); ++worker) {
      if (worker == shown || shares_blame(worker)) culprits.push_back({worker, finding.evidence->stage, tag});
    }
  }
  return culprits;
}

}  // namespace rlinsight
