#pragma once

#include <cstdint>
#include <string_view>

namespace rlinsight {

enum class WaitCall : std::uint8_t {
  None,
  SyncDevice,
  SyncStream,
  SyncEvent,
  SyncCopy,  // cudaMemcpy, as against cudaMemcpyAsync
  RecordEvent,
  StreamWaitEvent,
};

// What a call of CUDA's runtime or driver, of HIP or of AscendCL has to do with waiting.
WaitCall wait_call_named(std::string_view name);

}  // namespace rlinsight
