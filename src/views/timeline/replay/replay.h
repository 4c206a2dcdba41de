#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "path_class.h"
#include "rlinsight/report/finding.h"
#include "rlinsight/trace/steps.h"

// What sets the length of each step, and how much shorter the steps would be after a change.
namespace rlinsight {

enum class LegKind : std::uint8_t { Device, Host, Transfer, BetweenStages };

// A piece of a critical path that stays on one worker.
struct PathLeg {
  Interval time;  // on the timeline, as the worker's own bars are
  std::uint32_t worker = 0;
  std::optional<std::uint32_t> stage;
  LegKind kind = LegKind::Device;  // of most of its time
  PathSplit split;                 // adds up to its length
  bool is_inferred = false;        // a hand-over, or a transfer that only its timing matched
  bool lacks_ranks = false;  // a collective with ranks that were not profiled or matched, or a driver's stage
};

// Each of the three divisions adds up to `length`.
struct PathTotals {
  Nanos length = 0;
  PathSplit by_class;
  std::map<std::optional<std::uint32_t>, Nanos> by_worker;  // none between stages
  std::map<std::optional<std::uint32_t>, Nanos> by_stage;
  Nanos inferred = 0;    // in legs that are inferred, and of unknown class
  Nanos unprofiled = 0;  // in legs that lack ranks
};

struct StepPath {
  std::uint32_t step = 0;     // index into Timeline::steps
  std::vector<PathLeg> legs;  // in their order
  PathTotals totals;
  Nanos clock_offset = 0;  // the step's time minus the path's length, where clocks disagree
};

// Where rollout and training run side by side.
struct Pace {
  Pool side = Pool::Trainer;  // that sets it
  Nanos slack = 0;            // how much longer the other side could take at no cost, in the mean step
};

struct PlanItem {
  std::string fix;      // "Bring rank 3 to its peers' pace in actor_update"
  std::string source;   // a finding's kind, or a Limit's name
  Saving saving;        // after the items before it
  Nanos remaining = 0;  // of the steps' time, by the expected saving or else the least
};

// The answer to a standard question.
struct Limit {
  std::string name;      // "even_work", "no_tail", "prompt_host" or "hidden_comm"
  std::string question;  // "Even work across ranks"
  Saving saving;
};

struct ScenarioSaving {
  std::string scenario;  // as it was typed
  Saving saving;
};

// Savings are summed over the profiled steps.
struct Replay {
  Nanos step_time = 0;          // of all steps, on aligned clocks
  std::vector<StepPath> paths;  // by step; none if the run cannot be replayed
  PathTotals totals;
  std::optional<Pace> pace;
  std::vector<PlanItem> plan;
  std::vector<Limit> limits;  // those that apply
  std::vector<ScenarioSaving> what_if;
  std::vector<std::string> assumptions;  // sentences
};

}  // namespace rlinsight
