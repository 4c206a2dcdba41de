#pragma once

#include <cstdint>
#include <vector>

#include "run.h"

// What is left of a run after it was profiled under the given conditions.
namespace rlinsight::sim {

// What a collective's kernel says about itself. Each has what those before it have.
enum class Arguments : std::uint8_t { None, Sizes, Groups, Sequence, SharedId };

struct Conditions {
  Arguments arguments = Arguments::SharedId;
  bool group_descriptions = true;  // which tell what a group is for
  bool host = true;                // operators and launches
  bool shapes = true;
  bool python = true;
  bool capture_per_step = true;
  // Each capture leaves out up to this many calls at either end. They are those of the job's meetings.
  int ragged_calls = 0;
  std::vector<int> missing_ranks;
  int ranks_per_host = 8;
  Nanos clock_spread = 0;  // the hosts' clocks are up to this far apart at the start
  int drift_ppm = 0;       // and so are their rates

  [[nodiscard]] bool profiles(int rank) const;
};

// One profile, with the times of its host's clock. The calls are numbered through the whole run.
struct Capture {
  int rank = 0;
  int step = 0;  // its first
  int host = 0;
  std::vector<Action> actions;  // without a valid `after`
  std::vector<Scope> scopes;    // of which only kind, name and time are valid
};

std::vector<Capture> record(const Job& job, const Run& run, const Conditions& conditions);

// The calls that two or more captures show. A call's transfer is its shortest kernel among them, and the rest
// of each kernel is waiting.
struct VisibleCalls {
  std::uint64_t calls = 0;
  Nanos transfer = 0;
  std::vector<Nanos> waiting;  // by rank
};

VisibleCalls visible_calls(const Job& job, const std::vector<Capture>& captures);

}  // namespace rlinsight::sim
