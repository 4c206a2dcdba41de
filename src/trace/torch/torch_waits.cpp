// Kineto writes cuda_sync and cuda_event records only on request (enable_cuda_sync_events).
#include "rlinsight/base/text.h"
#include "torch_args.h"

namespace rlinsight {
namespace {

// For "none", Kineto writes -1, and in older versions 2^32 - 1.
std::optional<std::int64_t> cuda_id_arg(const TraceEvent& event, std::string_view quoted_key) {
  const auto id = integer_arg(event, quoted_key);
  return id >= 0 && id < 0xFFFFFFFF ? id : std::nullopt;
}

}  // namespace

// Flattened, since every event comes here.
[[gnu::flatten]] void read_torch_wait(const TraceEvent& event, std::int64_t process, WaitRecorder& waits) {
  const bool is_copy = event.name.starts_with("Memcpy DtoH");
  if (is_copy && !contains(event.name, "Pageable")) return;
  const auto link = torch_link(process, cuda_id_arg(event, "\"correlation\""));
  if (!link) return;
  if (is_copy) {
    waits.about(*link).copies_to_pageable = true;
    return;
  }
  const auto recorder = torch_link(process, cuda_id_arg(event, "\"wait_on_cuda_event_record_corr_id\""));
  WaitRecorder::DeviceRecord& record = waits.about(*link);
  record.device = cuda_id_arg(event, "\"device\"");
  record.stream = cuda_id_arg(event, "\"stream\"");
  record.event = recorder;
  const auto recorded_on = cuda_id_arg(event, "\"wait_on_stream\"");
  if (recorder && recorded_on) waits.about(*recorder).stream = recorded_on;
}

}  // namespace rlinsight
