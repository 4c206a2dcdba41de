#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver.h"

// What a profiler would record in one process during one step, in no particular format.
namespace rlinsight::demo {

struct StagePart {
  std::string_view name;
  Interval time;
  const sim::Program* program = nullptr;
};

// It points into its Plan and its Step.
struct Profile {
  const Options* options = nullptr;
  sim::Layout layout;
  int step = 0;
  std::optional<int> replica;  // none for a training rank
  int rank = 0;
  int device = 0;
  int pid = 0;
  std::string host;
  Interval time;
  std::vector<StagePart> stages;

  [[nodiscard]] sim::Group group_of(const sim::Action& action) const {
    return layout.group_of(action.role, rank);
  }

  // With a number for each, from 1, which links it to its device op.
  template <typename Visit>
  void for_each_action(const Visit& visit) const {
    std::int64_t id = 0;
    for (const StagePart& stage : stages) {
      for (const sim::Action& action : stage.program->actions) visit(action, ++id);
    }
  }

  // An engine knows nothing of verl's stages: only its folder says what it did.
  template <typename Visit>
  void for_each_scope(sim::ScopeKind kind, const Visit& visit) const {
    if (replica && kind == sim::ScopeKind::Stage) return;
    for (const StagePart& stage : stages) {
      for (const sim::Scope& scope : stage.program->scopes) {
        if (scope.kind == kind) visit(scope);
      }
    }
  }
};

// Of every worker of the job.
std::vector<Profile> profiles_of(const Plan& plan, const Step& step);

// A time in which a device computes, communicates, or does both.
struct Stretch {
  Interval time;
  bool computes = false;
  bool communicates = false;
};

// In order, and without overlap.
std::vector<Stretch> stretches_of(const sim::Program& program);

// Where verl puts a replica's profiles, with the final slash.
std::string replica_folder(int replica);

// The 17 digits that profilers put in file names.
std::string file_timestamp(Nanos epoch);

}  // namespace rlinsight::demo
