#pragma once

#include <optional>
#include <string>
#include <vector>

#include "peers.h"

// Ranks that are late by their own doing: always the same one, or a different one each step.
namespace rlinsight {

// A rank in a step in which it was slower than its peers.
struct LateStep {
  const PeerRun* peers = nullptr;
  const PeerSample* own = nullptr;

  [[nodiscard]] Nanos cost() const { return peers->cost(*own); }
};

struct LateCause {
  std::string_view name;  // Finding::cause; empty if the capture cannot tell
  std::string evidence;   // "its device takes 40% longer for the same shapes"
  std::string advice;
};

// Why the late ranks work longer than their typical peer.
LateCause cause_of_work(const DiagnosisContext& context, const std::vector<LateStep>& steps);
// Only if they run the same operators with the same shapes.
std::optional<LateCause> slow_on_same_operators(const DiagnosisContext& context,
                                                const std::vector<LateStep>& steps);
// What their hosts did meanwhile.
LateCause cause_on_host(const DiagnosisContext& context, const std::vector<LateStep>& steps);
// How to even out the work of a stage's ranks.
std::string balancing_advice(const Stage& stage);
// For the devices of these captures.
std::string device_advice(const std::vector<const Capture*>& captures);
std::string expert_advice();

struct Straggler {
  std::uint32_t stage = 0;
  std::uint32_t worker = 0;
  Measure measure = Measure::Work;
  std::vector<LateStep> steps;
  std::size_t steps_compared = 0;

  [[nodiscard]] Nanos cost() const;
};

// One finding each, of which the costliest of a culprit tells about its other stages too.
std::vector<TimelineFinding> straggler_findings(const DiagnosisContext& context,
                                                const std::vector<Straggler>& stragglers);

// How uneven the peers of a stage are.
struct Imbalance {
  Nanos cost = 0;  // the slowest minus the mean, summed over steps
  Nanos work = 0;  // of the mean rank
  Nanos duration = 0;
  std::size_t steps = 0;
  std::vector<LateStep> slowest;  // of the steps that are uneven
};

// Without the `left_out` workers, which are sorted.
Imbalance imbalance_of(const std::vector<PeerRun>& runs, const std::vector<std::uint32_t>& left_out);
TimelineFinding imbalance_finding(const DiagnosisContext& context, std::uint32_t stage, Measure measure,
                                  const Imbalance& imbalance);
// Work that evens out over a step can still be uneven between two calls.
std::optional<TimelineFinding> imbalance_between_calls(const DiagnosisContext& context, std::uint32_t stage,
                                                       const std::vector<PeerRun>& runs);

inline constexpr double kImbalanceShare = 0.10;

}  // namespace rlinsight
