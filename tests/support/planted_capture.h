#pragma once

#include <algorithm>
#include <string>

#include "rlinsight/base/stage_table.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight::testing {

inline const StageTable& verl_stages() {
  static const StageTable kStages({{"rollout_generate", {}, {"gen"}},
                                   {"actor_compute_log_prob", {"compute_log_prob"}},
                                   {"actor_update", {"update_actor"}},
                                   {"train_batch"}});
  return kStages;
}

// A capture written event by event.
class PlantedCapture {
 public:
  explicit PlantedCapture(CaptureOrigin origin = {}, std::string role = "folder")
      : trace_{std::move(origin), std::move(role)} {
    trace_.names = {"default"};
    trace_.streams = {{0, 0, "stream 7"}, {0, 0, "stream 20"}};
  }

  PlantedCapture& range(const std::string& name, Nanos start, Nanos end, bool always_span = false) {
    trace_.ranges.push_back({{start, end}, id_of(name), 0, 0, 1, always_span});
    trace_.extent.add({start, end});
    trace_.job_extent = trace_.extent;
    return *this;
  }

  PlantedCapture& op(WorkKind kind, Nanos start, Nanos end, const std::string& name = "") {
    const bool communicates = kind == WorkKind::Comm;
    const std::string usual = communicates ? "nccl" : "gemm";
    trace_.ops.push_back(
        DeviceOp{{start, end}, id_of(name.empty() ? usual : name), StreamId{communicates ? 1U : 0U}, kind});
    trace_.extent.add({start, end});
    trace_.job_extent = trace_.extent;
    return *this;
  }

  Trace& trace() { return trace_; }
  [[nodiscard]] Trace sorted() const {
    Trace copy = trace_;
    sort_events(copy);
    if (!copy.collectives.empty()) return copy;
    for (const DeviceOpId id : copy.ops.ids()) {
      if (copy.ops[id].kind == WorkKind::Comm)
        copy.collectives.push_back({.time = copy.ops[id].time, .op = id});
    }
    return copy;
  }

 private:
  NameId id_of(const std::string& name) {
    if (std::ranges::find(trace_.names, name) == trace_.names.end()) trace_.names.push_back(name);
    return static_cast<NameId>(std::ranges::find(trace_.names, name) - trace_.names.begin());
  }

  Trace trace_;
};

}  // namespace rlinsight::testing
