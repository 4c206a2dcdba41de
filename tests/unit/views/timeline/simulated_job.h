#pragma once

#include <functional>
#include <random>

#include "planted.h"
#include "views/timeline/diagnosis/diagnose.h"
#include "views/timeline/timeline_result.h"

namespace rlinsight::testing {

// Rollout, then a training stage whose ranks meet in a collective after every micro-batch.
struct SimulatedJob {
  unsigned seed = 0;
  int ranks = 8;
  int replicas = 4;
  int steps = 3;
  double noise = 0;  // every rank's and replica's time varies by up to this share, per step
  Nanos gap = 100 * kMillisecond;
  Nanos collective = 3 * kMillisecond;
  std::function<double(int rank, int step)> device_factor = [](int, int) { return 1.0; };
  std::function<double(int replica, int step)> replica_factor = [](int, int) { return 1.0; };
  std::function<Nanos(int rank)> host_delay = [](int) { return 0; };  // before each micro-batch
  std::function<Nanos(int rank)> clock_offset = [](int) { return 0; };
  std::function<std::optional<std::int64_t>(int rank)> pipeline_stage = [](int) { return std::nullopt; };

  static constexpr int kMicroBatches = 4;
  static constexpr Nanos kRollout = 5 * kSecond;
  static constexpr Nanos kWork = 2 * kSecond;  // of a rank in a step

  [[nodiscard]] std::vector<PlantedCapture> captures() const {
    std::mt19937 random(seed);
    const auto jitter = [&] { return 1 + noise * (static_cast<double>(random() % 2001) / 1000 - 1); };
    std::vector<PlantedCapture> all;
    Nanos now = 1000 * kSecond;
    for (int step = 1; step <= steps; ++step) {
      Nanos end = now;
      for (int replica = 0; replica < replicas; ++replica) {
        const Nanos own_end = now + std::llround(kRollout * replica_factor(replica, step) * jitter());
        all.push_back(PlantedCapture({.rank = 0, .replica = replica, .step = step}, "rollout_generate")
                          .op(WorkKind::Compute, now, own_end));
        end = std::max(end, own_end);
      }
      now = train(all, step, end + gap, jitter) + gap;
    }
    return all;
  }

 private:
  Nanos train(std::vector<PlantedCapture>& all, int step, Nanos start,
              const std::function<double()>& jitter) const {
    std::vector<Nanos> work;
    Nanos batch = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      work.push_back(std::llround(kWork * device_factor(rank, step) * jitter() / kMicroBatches));
      batch = std::max(batch, host_delay(rank) + work.back() + collective);
    }
    for (int rank = 0; rank < ranks; ++rank) {
      PlantedCapture capture(
          {.rank = rank, .world_size = ranks, .step = step, .pipeline_stage = pipeline_stage(rank)});
      const Nanos from = start + clock_offset(rank);
      capture.range("update_actor", from, from + kMicroBatches * batch);
      for (Nanos at = from; at < from + kMicroBatches * batch; at += batch) {
        const Nanos worked = at + host_delay(rank) + work[static_cast<std::size_t>(rank)];
        capture.op(WorkKind::Compute, at + host_delay(rank), worked).op(WorkKind::Comm, worked, at + batch);
      }
      all.push_back(capture);
    }
    return start + kMicroBatches * batch;
  }
};

inline TimelineResult diagnosed(const std::vector<PlantedCapture>& captures) {
  Diagnostics diagnostics;
  TimelineResult result{timeline_of(captures, {}, &diagnostics)};
  result.diagnosis = diagnose_timeline(result.timeline, diagnostics);
  return result;
}

// "kind stage culprit", for each finding.
inline std::vector<std::string> verdicts(const TimelineResult& result) {
  std::vector<std::string> lines;
  lines.reserve(result.diagnosis.findings.size());
  for (const Finding& one : result.diagnosis.findings) {
    lines.push_back(fmt::format("{} {} {}", one.kind->name, one.stage.value_or("-"),
                                one.rank.value_or(one.replica.value_or(-1))));
  }
  return lines;
}

}  // namespace rlinsight::testing
