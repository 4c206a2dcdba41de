#pragma once

#include <filesystem>
#include <functional>

#include "../trace_builder.h"
#include "rlinsight/io/file_tree.h"
#include "rlinsight/trace/ascend_folder.h"

namespace rlinsight {

Trace read_ascend_trace(const InputFile& file, TraceBuilder& builder);
Trace read_ascend_database(const InputFile& file, TraceBuilder& builder);
Diagnostics read_ascend_counters(const InputFile& trace, HostRecorder& host);

// "hcom_allReduce" for "hcom_allReduce__586_0_1": each call has its own name, which would defeat totals.
inline std::string_view collective_name(std::string_view call) { return call.substr(0, call.find("__")); }

// Where the AI CPU runs a call, its kernel can be listed as one more call: "allreduceAicpuKernel_586_0_1".
inline bool is_aicpu_call(std::string_view name) {
  return name.find("AicpuKernel") != std::string_view::npos;
}

// Whether a kernel is merely the work of one of HCCL's calls.
inline bool is_work_of(const IntervalSet& calls, Interval kernel) {
  return calls.contains(kernel.start + kernel.length() / 2);
}

// The tasks by which a stream records an event or waits for one.
inline bool is_event_task(std::string_view type) {
  return type.starts_with("EVENT_RECORD") || type.starts_with("EVENT_WAIT");
}

// A task by which the vector cores or the AI CPU communicate.
struct CoreCollective {
  Interval time;
  NameId name = 0;
  std::int64_t process = 0;
  std::int64_t device = 0;
  std::string stream;
  HostRecorder::LinkId link;
};

// Adds those that are not merely the work of one of HCCL's calls, and passes the index of each to `added`.
// The calls must have been added.
void add_core_collectives(const std::vector<CoreCollective>& tasks, TraceBuilder& builder,
                          const std::function<void(std::size_t)>& added = {});

}  // namespace rlinsight
