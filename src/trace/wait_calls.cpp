#include "wait_calls.h"

#include <algorithm>
#include <array>
#include <utility>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr std::array<std::string_view, 4> kRuntimePrefixes{"cuda", "cu", "hip", "AscendCL@aclrt"};

// A name may go on: "cudaEventRecordWithFlags", "cuStreamSynchronize_ptsz".
constexpr std::array<std::pair<std::string_view, WaitCall>, 11> kWaitStems{{
    {"DeviceSynchronize", WaitCall::SyncDevice},
    {"CtxSynchronize", WaitCall::SyncDevice},
    {"ThreadSynchronize", WaitCall::SyncDevice},
    {"SynchronizeDevice", WaitCall::SyncDevice},
    {"StreamSynchronize", WaitCall::SyncStream},
    {"SynchronizeStream", WaitCall::SyncStream},
    {"EventSynchronize", WaitCall::SyncEvent},
    {"SynchronizeEvent", WaitCall::SyncEvent},
    {"EventRecord", WaitCall::RecordEvent},
    {"RecordEvent", WaitCall::RecordEvent},
    {"StreamWaitEvent", WaitCall::StreamWaitEvent},
}};

}  // namespace

WaitCall wait_call_named(std::string_view name) {
  const auto* const prefix =
      std::ranges::find_if(kRuntimePrefixes, [name](std::string_view one) { return name.starts_with(one); });
  if (prefix == kRuntimePrefixes.end()) return WaitCall::None;
  name.remove_prefix(prefix->size());
  for (const auto& [stem, call] : kWaitStems) {
    if (name.starts_with(stem)) return call;
  }
  // cudaMemcpyPeer and cuMemcpyDtoD return at once.
  const bool blocks = name.starts_with("Memcpy") && !contains(name, "Async") && !contains(name, "Peer") &&
                      !contains(name, "DtoD");
  return blocks ? WaitCall::SyncCopy : WaitCall::None;
}

}  // namespace rlinsight
