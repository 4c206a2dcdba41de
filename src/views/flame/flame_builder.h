#pragma once

#include <map>
#include <set>

#include "rlinsight/base/number_set.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/trace/spans.h"
#include "stack_profile.h"

namespace rlinsight {

// Fills `profile` from a trace that was read with its host events and launches, and from its host_spans.
void profile_of_trace(const Trace& trace, const std::vector<HostSpan>& spans, const StageTable& stages,
                      StackProfile& profile, const NumberSet& steps = {});

struct StackFilter {
  NumberSet ranks;
  NumberSet steps;
  std::set<std::string> stages;  // empty keeps all
  bool idle_only = false;
};

// What was kept of the run's profiles, or of the baseline's.
struct MergedStacks {
  UnitTallies weights;
  std::map<std::string, std::string> files_by_identity;
  std::map<FlameGroup, DeviceTime> device_times;
  std::set<std::string> formats;
  std::size_t files = 0;
  bool synthetic = false;
  bool idle_only = false;
};

// Merges profiles one at a time, so that memory grows with the distinct stacks and not with the files.
class FlameBuilder {
 public:
  void add(StackProfile profile, const StackFilter& filter, bool is_baseline, Diagnostics& diagnostics);
  [[nodiscard]] bool has_stacks(bool is_baseline) const {
    return !(is_baseline ? baseline_ : run_).weights.empty();
  }
  // Needs stacks of the run.
  Flame finish(Diagnostics& diagnostics) const;

 private:
  StackTree tree_;
  GroupPool groups_;
  MergedStacks run_;
  MergedStacks baseline_;
};

}  // namespace rlinsight
