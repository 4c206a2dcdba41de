#include "nsight_devices.h"

#include <set>

#include "rlinsight/base/text.h"

namespace rlinsight {

void NsightDevices::add_tables(std::vector<NsightTable>& tables) {
  tables.push_back({"TARGET_INFO_GPU", {"id", "name"}, [this](Row row) {
                      if (row[0].integer && row[1].text) names_[*row[0].integer] = valid_utf8(*row[1].text);
                    }});
  tables.push_back({"TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [this](Row row) {
                      if (row[0].integer && row[1].integer && row[2].integer)
                        gpus_[{*row[0].integer, *row[1].integer}] = *row[2].integer;
                    }});
}

// Under CUDA_VISIBLE_DEVICES the two numbers differ, and an export does not say which of them a kernel's
// deviceId is. On a host with unlike GPUs, a device that could be either stays unnamed.
void NsightDevices::finish(Trace& trace) const {
  std::set<std::pair<std::int64_t, std::int64_t>> used;
  for (const DeviceStream& stream : trace.streams) used.emplace(stream.process, stream.device);
  for (const auto& [process, device] : used) {
    std::set<std::string_view> candidates;
    const auto consider = [&](std::int64_t gpu) {
      if (const auto name = names_.find(gpu); name != names_.end()) candidates.insert(name->second);
    };
    consider(device);
    if (const auto gpu = gpus_.find({process, device}); gpu != gpus_.end()) consider(gpu->second);
    if (candidates.size() == 1) trace.devices.push_back({process, device, std::string(*candidates.begin())});
  }
}

}  // namespace rlinsight
