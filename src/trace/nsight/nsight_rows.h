#pragma once

#include <map>
#include <unordered_map>

#include "../trace_builder.h"
#include "nccl_ranges.h"
#include "nsight_devices.h"
#include "nsight_table.h"
#include "nsight_waits.h"

namespace rlinsight {

// Turns the rows of an Nsight Systems export into a trace. Rows may arrive in any order, from SQLite or
// JSON lines, so strings and clocks are resolved at the end.
class NsightRows {
 public:
  explicit NsightRows(TraceBuilder& builder);
  // Its tables point into it.
  NsightRows(const NsightRows&) = delete;
  NsightRows& operator=(const NsightRows&) = delete;

  [[nodiscard]] const std::vector<NsightTable>& tables() const { return tables_; }
  void finish();

 private:
  struct Range {
    std::optional<Nanos> start;
    std::optional<Nanos> end;
    NameId name = 0;
    std::optional<std::int64_t> name_id;
    std::int64_t global_thread = 0;
    std::int64_t domain = 0;
    bool always_span = false;
  };

  struct MemoryEvent {
    Nanos time = 0;
    std::int64_t process = 0;
    std::int64_t device = 0;
    std::int64_t address = 0;
    std::int64_t bytes = 0;  // 0 for a release
  };

  std::vector<NsightTable> wanted_tables();
  void add_string(Row row);
  void add_range(Row row);
  void add_kernel(Row row);
  void add_copy(Row row);
  void add_memset(Row row);
  void add_graph(Row row);
  void add_capture_setting(Row row);
  void add_export_setting(Row row);
  void add_system_setting(Row row);
  void add_details(Row row);
  void add_session_start(Row row);
  void add_call(Row row);
  void add_thread_name(Row row);
  void add_memory_event(Row row);

  bool add_op(Row row, NameId name, WorkKind kind);
  void read_variable(std::string_view assignment, bool overrides);
  NameId name_of(std::int64_t string_id);
  void choose_clock();
  void resolve_ops();
  NameId name_of(const Range& range) { return range.name_id ? name_of(*range.name_id) : range.name; }
  NameId domain_of(const Range& range);
  void resolve_ranges();
  void resolve_calls(HostRecorder& host);
  void add_memory_counters(HostRecorder& host);
  [[nodiscard]] Nanos capture_end() const;

  TraceBuilder& builder_;
  std::vector<NsightTable> tables_;
  // Each of these three is there if its tables of the trace are needed.
  std::optional<NsightWaits> waits_;
  std::optional<NcclRanges> nccl_;
  std::optional<NsightDevices> devices_;
  std::unordered_map<std::size_t, std::string> payloads_;  // by index into ranges_
  std::unordered_map<std::int64_t, std::string> strings_;
  std::vector<Range> ranges_;
  std::map<std::pair<std::int64_t, std::int64_t>, Range> domains_;  // by process and domain id
  // A kernel's name is its index here until the strings are known.
  std::vector<std::int64_t> kernel_name_ids_;
  std::unordered_map<std::int64_t, NameId> kernel_name_index_;
  std::vector<bool> has_indexed_name_;  // by op
  // The same for a host call's name.
  std::vector<std::int64_t> call_name_ids_;
  std::unordered_map<std::int64_t, NameId> call_name_index_;
  std::map<std::int64_t, std::int64_t> thread_name_ids_;  // by global thread id
  std::vector<MemoryEvent> memory_events_;
  std::optional<Nanos> wall_start_;
  std::optional<Nanos> boot_start_;
  std::optional<Nanos> duration_;
  std::optional<Nanos> export_shift_;
  bool normalized_ = false;
  Nanos shift_ = 0;  // what the export added to every time
};

}  // namespace rlinsight
