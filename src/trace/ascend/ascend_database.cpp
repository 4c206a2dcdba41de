// ascend_pytorch_profiler*.db. Each table is read once, and joined in memory.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "ascend.h"
#include "ascend_database_details.h"
#include "hccl_task_table.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"
#include "task_kernels.h"

namespace rlinsight {
namespace {

// What trace_view.json puts before the name of a CANN call of this type.
std::string_view cann_prefix(std::int64_t type) {
  enum CallType : std::uint16_t { Runtime = 5000, Hccl = 5500, Node = 10000, Model = 15000, Acl = 20000 };
  if (type == Runtime) return "Runtime@";
  if (type == Hccl) return "Hccl@";
  if (type == Node) return "Node@";
  if (type == Model) return "Model@";
  return type == Acl ? "AscendCL@" : "";
}

HostRecorder::LinkId connection_in(std::optional<std::int64_t> id) { return id >= 0 ? id : std::nullopt; }

std::vector<std::string_view> with_columns(std::vector<std::string_view> columns,
                                           const std::vector<std::string_view>& more) {
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

class AscendDatabaseParser {
 public:
  AscendDatabaseParser(const InputFile& file, TraceBuilder& builder)
      : database_(file.path),
        builder_(builder),
        strings_(database_),
        details_(database_, strings_, builder) {}

  Trace parse() {
    read_origin();
    read_collectives();
    if (builder_.needs().collectives) hccl_tasks_.emplace(database_, strings_);
    read_tasks();
    if (hccl_tasks_) hccl_tasks_->finish();
    add_collectives();
    add_core_collectives(core_collectives_, builder_);
    read_overlap();
    read_ranges();
    const bool is_host_only = builder_.trace().ops.empty() && builder_.trace().vendor.empty();
    const bool reads_host = is_host_only || builder_.host() != nullptr;
    if (reads_host || strings_.any_of(is_profiler_step)) read_framework_calls();
    if (reads_host) read_cann_calls();
    if (builder_.needs().host_ops) read_garbage_collections(*builder_.host());
    read_steps();
    if (HostRecorder* const host = builder_.counters()) read_memory(*host);
    if (is_host_only) read_host_extent();
    builder_.add(database_.diagnostics(builder_.file()));
    return builder_.finish();
  }

 private:
  struct CommunicationOp {
    Interval time;
    NameId name = 0;
    std::int64_t group = 0;
    std::int64_t connection = 0;
    std::optional<std::int64_t> device;
    bool is_aicpu = false;
  };

  // The thread is the low half of globalTid.
  static std::int64_t thread_in(const Cell& global_id) { return global_id.integer.value_or(0) & 0xFFFFFFFF; }

  std::optional<Interval> timed(Row row, bool matters = true) {
    const auto time = builder_.checked(row[0].integer, row[1].integer, matters);
    if (time) builder_.trace().extent.add(*time);
    return time;
  }

  void read_origin() {
    CaptureOrigin& origin = builder_.trace().origin;
    database_.scan("RANK_DEVICE_MAP", {"rankId", "deviceId"}, [&](Row row) {
      if (!origin.rank && row[0].integer >= 0) origin.rank = row[0].integer;
      if (row[1].integer >= 0) own_device_ = row[1].integer;
    });
    database_.scan("HOST_INFO", {"hostName"},
                   [&](Row row) { origin.host = valid_utf8(row[0].text.value_or("")); });
  }

  void read_collectives() {
    database_.scan(
        "COMMUNICATION_OP",
        with_columns({"startNs", "endNs", "opName", "groupName", "connectionId", "deviceId"},
                     details_.collective_columns()),
        [this](Row row) {
          const auto time = timed(row);
          if (!time) return;
          collectives_.push_back({*time, builder_.intern(collective_name(strings_(row[2]))),
                                  row[3].integer.value_or(0), row[4].integer.value_or(-1), row[5].integer,
                                  is_aicpu_call(strings_(row[2]))});
          if (!row[5].integer) connection_devices_[collectives_.back().connection];
          if (const auto call = details_.collective(strings_(row[2]), strings_(row[3]), row.subspan(6)))
            calls_.push_back(*call);
        });
  }

  void read_tasks() {
    TaskKernels kernels;
    database_.scan("COMPUTE_TASK_INFO", with_columns({"globalTaskId", "name"}, details_.kernel_columns()),
                   [&](Row row) {
                     const OptionalId<ShapeId> shape = details_.kernel_shape(row.subspan(2));
                     if (row[0].integer)
                       kernels.add(*row[0].integer, {builder_.intern(strings_(row[1])), shape});
                   });
    kernels.finish_adding();
    database_.scan("TASK",
                   {"startNs", "endNs", "deviceId", "streamId", "globalTaskId", "taskType", "connectionId"},
                   [&](Row row) { add_task(row, kernels); });
  }

  void add_task(Row row, TaskKernels& kernels) {
    const std::int64_t device = row[2].integer.value_or(own_device_.value_or(0));
    if (!own_device_) own_device_ = device;
    const auto connection = connection_devices_.find(row[6].integer.value_or(-2));
    if (connection != connection_devices_.end()) connection->second = device;

    const auto kernel = kernels.find(row[4].integer.value_or(-1));
    const bool computes = kernel.has_value();
    const std::string_view type = computes ? "" : strings_(row[5]);
    if (hccl_tasks_ && !computes) hccl_tasks_->time_task(row[4].integer.value_or(-1), device, row[0], row[1]);
    if (builder_.needs().waits && is_event_task(type)) add_event_task(row, device);
    if (!computes && !type.starts_with("MEMCPY") && !type.starts_with("MEMSET")) return;
    const auto time = timed(row);
    if (!time) return;
    const std::int64_t stream = row[3].integer.value_or(0);
    if (computes && builder_.kind_of(kernel->name) == WorkKind::Comm) {
      core_collectives_.push_back(
          {*time, kernel->name, 0, device, std::to_string(stream), connection_in(row[6].integer)});
      return;
    }
    builder_.add_op(*time, computes ? kernel->name : builder_.intern(type),
                    builder_.stream(0, device, stream), computes ? WorkKind::Compute : WorkKind::Copy);
    if (HostRecorder* const host = builder_.launches())
      host->link_last_device_op(connection_in(row[6].integer));
    if (computes && kernel->shape) builder_.shapes()->describe_last_device_op(kernel->shape);
    if (builder_.needs().arguments) details_.describe_task(row[4].integer.value_or(-1));
  }

  // It is no work, so its time neither widens the capture nor counts as lost.
  void add_event_task(Row row, std::int64_t device) {
    const auto link = connection_in(row[6].integer);
    if (!link) return;
    const Interval time{row[0].integer.value_or(0), row[1].integer.value_or(0)};
    const bool is_timed = time.start > 0 && time.start <= time.end && time.end <= kLatestTime;
    builder_.waits()->about(*link) = {
        .device = device, .stream = row[3].integer, .time = is_timed ? std::optional(time) : std::nullopt};
  }

  // Older schemas name a collective's device only through its tasks.
  void add_collectives() {
    std::map<std::int64_t, std::size_t> group_numbers;
    const IntervalSet calls = times_of_calls();
    for (std::size_t index = 0; index < collectives_.size(); ++index) {
      const CommunicationOp& op = collectives_[index];
      if (op.is_aicpu && is_work_of(calls, op.time)) continue;
      const std::int64_t device =
          (op.device ? op.device : connection_devices_[op.connection]).value_or(own_device_.value_or(0));
      const std::size_t group = group_numbers.emplace(op.group, group_numbers.size()).first->second;
      const StreamId stream = builder_.stream(0, device, fmt::format("group {}", group));
      builder_.add_op(op.time, op.name, stream, WorkKind::Comm);
      if (HostRecorder* const host = builder_.launches())
        host->link_last_device_op(connection_in(op.connection));
      if (!hccl_tasks_) continue;
      hccl_tasks_->describe(calls_[index], op.time, device, op.group);
      builder_.collectives()->describe_op(builder_.collectives()->last_op(), calls_[index]);
    }
  }

  [[nodiscard]] IntervalSet times_of_calls() const {
    std::vector<Interval> times;
    for (const CommunicationOp& op : collectives_) {
      if (!op.is_aicpu) times.push_back(op.time);
    }
    return IntervalSet(std::move(times));
  }

  void read_overlap() {
    enum OverlapType : std::uint8_t { Computing, Communication, NotOverlapped };
    std::map<std::int64_t, VendorRows> devices;
    database_.scan("OVERLAP_ANALYSIS", {"startNs", "endNs", "deviceId", "type"}, [&](Row row) {
      const auto time = timed(row);
      if (!time) return;
      VendorRows& activity = devices[row[2].integer.value_or(own_device_.value_or(0))];
      activity.window.add(*time);
      if (row[3].integer == Computing) append_to_large(activity.compute, *time);
      if (row[3].integer == Communication || row[3].integer == NotOverlapped)
        append_to_large(activity.comm, *time);
    });
    for (auto& [device, activity] : devices) {
      activity.device = device;
      builder_.add_vendor(std::move(activity));
    }
  }

  void read_ranges() {
    enum RangeType : std::uint8_t { PushPop = 1, StartEnd = 2 };
    database_.scan("MSTX_EVENTS", {"startNs", "endNs", "eventType", "message", "domainId", "globalTid"},
                   [&](Row row) {
                     const bool is_range = row[2].integer == PushPop || row[2].integer == StartEnd;
                     const auto time = timed(row, is_range);
                     if (!time || !is_range) return;
                     const std::string_view domain = strings_(row[4]);
                     builder_.trace().ranges.push_back(
                         {*time, builder_.intern(strings_(row[3])),
                          domain.empty() ? TraceBuilder::kDefaultDomain : builder_.intern(domain), 0,
                          thread_in(row[5])});
                   });
  }

  std::optional<Interval> host_time(Row row, bool matters) {
    const auto time = builder_.checked(row[0].integer, row[1].integer, matters);
    if (time) host_extent_.add(*time);
    return time;
  }

  void add_step(Interval time, std::string_view name, std::int64_t thread) {
    const NameId id = builder_.intern(name);
    steps_.insert(id);
    builder_.trace().ranges.push_back({time, id, TraceBuilder::kDefaultDomain, 0, thread});
  }

  void read_framework_calls() {
    constexpr std::int64_t kQueue = 50002;
    constexpr std::int64_t kPythonTrace = 50003;
    HostRecorder* const host = builder_.host();
    std::string storage;
    database_.scan(
        "PYTORCH_API",
        with_columns({"startNs", "endNs", "globalTid", "name", "type"}, details_.operator_columns()),
        [&](Row row) {
          const std::string_view name = strings_(row[3]);
          const bool is_queued = row[4].integer == kQueue;
          const auto time = host_time(row, builder_.reports_host_ops());
          if (!time) return;
          if (is_profiler_step(name)) return add_step(*time, name, thread_in(row[2]));
          if (host == nullptr || (!is_queued && !builder_.needs().host_ops)) return;
          host->add_op(*time, builder_.intern_host_name(without_address(name, storage)),
                       host->thread(0, thread_in(row[2])),
                       row[4].integer == kPythonTrace ? HostOpKind::Python : HostOpKind::Operator);
          if (row.size() > 5) details_.describe_operator(name, is_queued, row.subspan(5));
        });
  }

  void read_cann_calls() {
    HostRecorder* const host = builder_.host();
    std::string name;
    database_.scan("CANN_API", {"startNs", "endNs", "globalTid", "name", "type", "connectionId"},
                   [&](Row row) {
                     const auto time = host_time(row, builder_.reports_host_ops());
                     if (!time || host == nullptr) return;
                     name.assign(cann_prefix(row[4].integer.value_or(0))).append(strings_(row[3]));
                     host->add_op(*time, builder_.intern_host_name(name), host->thread(0, thread_in(row[2])),
                                  HostOpKind::Runtime, connection_in(row[5].integer));
                   });
  }

  // Recorded with gc_detect_threshold. They get the name that they have in trace_view.json.
  void read_garbage_collections(HostRecorder& host) {
    database_.scan("GC_RECORD", {"startNs", "endNs", "globalTid"}, [&](Row row) {
      if (const auto time = builder_.checked(row[0].integer, row[1].integer, builder_.reports_host_ops()))
        host.add_op(*time, builder_.intern_host_name("GC"), host.thread(0, thread_in(row[2])),
                    HostOpKind::Python);
    });
  }

  // Those that PYTORCH_API lacks. This table names no thread, so they get the main one.
  void read_steps() {
    database_.scan("STEP_TIME", {"startNs", "endNs", "id"}, [this](Row row) {
      const auto time = host_time(row, false);
      if (!time || !row[2].integer) return;
      const std::string name = fmt::format("{}{}", kProfilerStep, *row[2].integer);
      if (!steps_.contains(builder_.intern(name)))
        add_step(*time, name, builder_.trace().origin.pid.value_or(0));
    });
  }

  // PTA is torch's own allocator. The other components have pools of their own, and "PTA+GE" is a sum.
  void read_memory(HostRecorder& host) {
    database_.scan("MEMORY_RECORD", {"timestamp", "component", "deviceId", "totalAllocated", "totalReserved"},
                   [&](Row row) {
                     const std::string_view component = strings_(row[1]);
                     if (!row[0].integer || contains(component, "+")) return;
                     std::string pool =
                         fmt::format("NPU {}", row[2].integer.value_or(own_device_.value_or(0)));
                     if (component != "PTA") pool.append(" ").append(valid_utf8(component));
                     if (row[3].integer)
                       host.add_sample(pool + " allocated", *row[0].integer, *row[3].integer);
                     if (row[4].integer)
                       host.add_sample(pool + " reserved", *row[0].integer, *row[4].integer);
                   });
  }

  // With no device activity, which is verl's default, the host's events give the capture its extent.
  void read_host_extent() {
    if (!host_extent_.empty()) builder_.trace().extent.add(host_extent_.interval());
    if (!builder_.trace().extent.empty()) return;
    database_.scan("SESSION_TIME_INFO", {"startTimeNs", "endTimeNs"}, [this](Row row) { timed(row, false); });
  }

  Database database_;
  TraceBuilder& builder_;
  AscendStrings strings_;
  AscendDatabaseDetails details_;
  std::vector<CoreCollective> core_collectives_;
  std::vector<CommunicationOp> collectives_;
  std::vector<CollectiveCall> calls_;        // one for each of those, if they are needed
  std::optional<HcclTaskTable> hccl_tasks_;  // likewise
  std::unordered_map<std::int64_t, std::optional<std::int64_t>> connection_devices_;
  std::optional<std::int64_t> own_device_;
  std::set<NameId> steps_;
  Extent host_extent_;
};

}  // namespace

Trace read_ascend_database(const InputFile& file, TraceBuilder& builder) {
  return AscendDatabaseParser(file, builder).parse();
}

}  // namespace rlinsight
