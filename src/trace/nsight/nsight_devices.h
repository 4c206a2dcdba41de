#pragma once

#include <map>
#include <string>

#include "nsight_table.h"

namespace rlinsight {

// The names of the GPUs that did work.
class NsightDevices {
 public:
  void add_tables(std::vector<NsightTable>& tables);
  void finish(Trace& trace) const;

 private:
  std::map<std::int64_t, std::string> names_;                           // by the host's number for the GPU
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> gpus_;  // by process and CUDA's number
};

}  // namespace rlinsight
