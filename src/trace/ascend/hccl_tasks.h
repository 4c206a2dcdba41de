#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "rlinsight/trace/collective.h"

// From profiler level 1, each of HCCL's calls is recorded with its tasks: copies, sends and signals. They run
// side by side on the planes of the call's communicator.
namespace rlinsight {

enum class HcclTaskKind : std::uint8_t {
  Other,    // a signal, a wait for one, or a copy within the chip
  Copy,     // to or from another chip
  Payload,  // data handed to the network card, which sends it while the next tasks wait
};

// `type` is "Memcpy", `transport` "SDMA" and `link` "HCCS".
HcclTaskKind hccl_task_kind(std::string_view type, std::string_view transport, std::string_view link,
                            std::optional<std::int64_t> bytes);

// What is kept of one plane's tasks.
class HcclPlane {
 public:
  // Ranks are places in the communicator.
  void note_rank(std::optional<std::int64_t> rank);
  // To call once for each task, in the file's order. Most are signals, which matter only after a payload.
  bool keeps(HcclTaskKind kind);
  void add(HcclTaskKind kind, Interval time) { tasks_.push_back({time, kind}); }
  void finish();

  [[nodiscard]] std::int64_t least_group_size() const { return least_group_size_; }
  // How long data moved in the call.
  [[nodiscard]] Nanos transit(Interval call, CollectiveKind kind) const;

 private:
  struct Task {
    Interval time;
    HcclTaskKind kind = HcclTaskKind::Other;
  };

  std::vector<Task> tasks_;
  std::int64_t least_group_size_ = 0;
  bool has_payload_ = false;
};

// Those of one communicator on one device, in the order of their numbers.
using HcclPlanes = std::map<std::int64_t, HcclPlane>;

// Tasks of other kinds may have moved the data, so a call with none that did gets nothing, and not 0.
std::optional<Nanos> hccl_transit(const HcclPlanes& planes, Interval call, CollectiveKind kind);

inline void set_least_group_size(CollectiveCall& call, std::int64_t size) {
  if (!call.group_size && size > call.least_group_size.value_or(1)) call.least_group_size = size;
}

}  // namespace rlinsight
