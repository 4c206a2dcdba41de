#pragma once

#include <vector>

#include "questions.h"

// Each training rank beside its peers, stage by stage and step by step.
namespace rlinsight {

struct PeerSample {
  const WorkerRun* run = nullptr;
  Nanos value = 0;        // its work, or the time that its host lost
  Nanos excess = 0;       // over the median of the others
  bool holds_up = false;  // others wait for it on that account
  bool among_profiled = false;
};

// The peers of one run of a stage.
struct PeerRun {
  const StageRun* stage_run = nullptr;
  std::vector<PeerSample> samples;     // by worker
  const WorkerRun* typical = nullptr;  // a sound one to compare with: that at the lower quartile
  Nanos median = 0;                    // of the values; of two in the middle, the lower
  Nanos work = 0;                      // what an excess is a share of
  Nanos duration = 0;                  // the median span's

  [[nodiscard]] double share(const PeerSample& sample) const {
    return static_cast<double>(sample.excess) / static_cast<double>(std::max<Nanos>(work, 1));
  }
  // Where most ranks are slow, the median rank is one of them.
  [[nodiscard]] Nanos cost(const PeerSample& sample) const {
    return std::max(sample.value - median, sample.excess / 2);
  }
};

// Groups the workers that should take equally long: those of one job and pipeline stage. `stage_run` is one
// of the context's.
const std::vector<std::vector<const WorkerRun*>>& peer_groups(const DiagnosisContext& context,
                                                              const StageRun& stage_run);

// Those of a training stage, and in rollout, the ranks of an engine that share its collectives.
const std::vector<std::vector<const WorkerRun*>>& compared_peers(const DiagnosisContext& context,
                                                                 const StageRun& stage_run);

// What a rank's excess is taken against. Where most ranks are slow, the median is too.
enum class Baseline : std::uint8_t { Median, LowerQuartile };

PeerRun peer_run_of(const DiagnosisContext& context, const StageRun& stage_run,
                    const std::vector<const WorkerRun*>& runs, Measure measure,
                    Baseline baseline = Baseline::Median);

// By step.
std::vector<PeerRun> peer_runs_of(const DiagnosisContext& context, std::uint32_t stage, Measure measure,
                                  Baseline baseline = Baseline::Median);

}  // namespace rlinsight
