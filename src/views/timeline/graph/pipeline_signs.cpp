#include "pipeline_signs.h"

#include <map>

#include "graph.h"
#include "rlinsight/base/intervals.h"

namespace rlinsight {

std::vector<PipelineSigns> pipeline_signs_of(const Timeline& timeline) {
  struct Samples {
    std::vector<Nanos> sends;
    std::vector<Nanos> openings;
    std::vector<Nanos> compute;
    CollectiveKind first = CollectiveKind::SendReceive;
  };
  std::vector<PipelineSigns> signs(timeline.workers.size());
  std::vector<Samples> samples(signs.size());
  for (const Span& span : timeline.spans) {
    if (span.sends == 0 || !span.stage) continue;
    samples[span.worker].sends.push_back(static_cast<Nanos>(span.sends));
    samples[span.worker].openings.push_back(span.work_before_sends);
    samples[span.worker].compute.push_back(span.figures.compute);
    samples[span.worker].first = span.first_send;
    signs[span.worker].is_sure |= span.source != SpanSource::Capture || timeline.stages[*span.stage].is_known;
  }

  // A forward pass of one among a hundred micro-batches is more than this.
  constexpr Nanos kLeastShareDivisor = 500;
  const std::vector<std::uint32_t> jobs = jobs_of_workers(timeline);
  std::map<std::uint32_t, Nanos> longest_opening;  // by job
  for (std::size_t worker = 0; worker < signs.size(); ++worker) {
    const Nanos opening = median(samples[worker].openings);
    signs[worker].opens_idle = opening < median(samples[worker].compute) / kLeastShareDivisor;
    if (signs[worker].opens_idle) continue;
    longest_opening[jobs[worker]] = std::max(longest_opening[jobs[worker]], opening);
  }
  for (std::size_t worker = 0; worker < signs.size(); ++worker) {
    signs[worker].sends = static_cast<std::uint64_t>(median(samples[worker].sends));
    signs[worker].receives_first =
        signs[worker].sends > 0 && median(samples[worker].openings) < longest_opening[jobs[worker]] / 10;
    signs[worker].is_sure |= signs[worker].receives_first && samples[worker].first == CollectiveKind::Receive;
  }
  return signs;
}

}  // namespace rlinsight
