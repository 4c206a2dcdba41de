// trace_view.json. A process can be named after its events, so events are told apart by what they carry,
// filed under their pid, and given their device at the end.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "ascend.h"
#include "ascend_collectives.h"
#include "ascend_shapes.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/find_text.h"

namespace rlinsight {
namespace {

constexpr auto kAscendTaskKeys = std::to_array<ArgumentKey>(
    {{"\"Task Type\"", "task_type"}, {"\"size(B)\"", kBytesArgument}, {"\"alg_type\"", "algorithm"}});
constexpr auto kAscendOperatorKeys = std::to_array<ArgumentKey>({{"\"Call stack\"", "call_stack"}});

struct AscendProcess {
  std::string name;
  std::optional<std::int64_t> labelled_device;
  VendorRows overlap;
};

std::optional<WorkKind> kind_of_task(std::string_view type, std::string_view name) {
  if (name.starts_with("MEMCPY") || name.starts_with("MEMSET")) return WorkKind::Copy;
  for (const std::string_view engine : {"AI_", "MIX_", "KERNEL_", "DSA", "FFTS"}) {
    // A collective that runs on the cores is already in the communication lane.
    if (type.starts_with(engine) && !name.starts_with("hcom_")) return WorkKind::Compute;
  }
  return std::nullopt;
}

// Without `all`, only for the calls that launches need.
std::optional<HostOpKind> ascend_host_kind(const TraceEvent& event, bool all) {
  if (event.category == "cpu_op") return all ? std::optional(HostOpKind::Operator) : std::nullopt;
  if (event.category == "python_function" || event.category == "GC")
    return all ? std::optional(HostOpKind::Python) : std::nullopt;
  if (event.category == "enqueue" || event.category == "dequeue") return HostOpKind::Operator;
  if (has_text(event.args, "\"Thread Id\"")) return HostOpKind::Runtime;
  return std::nullopt;
}

HostRecorder::LinkId connection_of(const TraceEvent& event) {
  const auto id = integer_arg(event, "\"connection_id\"");
  return id >= 0 ? id : std::nullopt;
}

class AscendTraceParser {
 public:
  explicit AscendTraceParser(TraceBuilder& builder) : builder_(builder) {
    if (CollectiveRecorder* const collectives = builder.collectives()) hccl_.emplace(*collectives);
  }

  // Flattened, so that comparing with a literal takes an instruction or two and not a call.
  [[gnu::flatten]] void add(const TraceEvent& event) {
    if (event.phase == 'M') return add_metadata(event);
    if (event.phase == 'C') return add_counter(event);
    if (event.phase != 'X') return;
    if (builder_.needs().operator_stacks && event.category == "cpu_op") add_operator_stack(event);
    if (event.category == "cpu_op" && is_profiler_step(event.name)) return add_step(event);
    const bool from_framework = !event.category.empty() && !is_range_category(event.category);
    if (!from_framework &&
        (add_overlap(event) || add_task(event) || add_range(event) || add_collective(event))) {
      return;
    }
    if (hccl_ && !from_framework && has_text(event.args, "\"dst rank\"")) return add_hccl_task(event);
    HostRecorder* const host = builder_.host();
    const auto kind = host == nullptr ? std::nullopt : ascend_host_kind(event, builder_.needs().host_ops);
    const auto time = timed(event, kind && builder_.reports_host_ops());
    if (!kind || !time) return;
    const std::string_view name =
        kind == HostOpKind::Python ? without_address(event.name, name_storage_) : event.name;
    host->add_op(
        *time, builder_.intern_host_name(name), host->thread(event.tid), *kind,
        kind == HostOpKind::Runtime && builder_.needs().launches ? connection_of(event) : std::nullopt);
    if (kind == HostOpKind::Operator) describe_operator(event);
  }

  void finish() {
    add_core_collectives(aicpu_calls_, builder_, [this](std::size_t index) {
      if (hccl_) hccl_->describe_last_op(std::move(aicpu_details_[index]));
    });
    add_core_collectives(core_collectives_, builder_);
    if (hccl_) hccl_->finish();
    Trace& trace = builder_.trace();
    std::map<std::int64_t, std::int64_t> overlap_devices;  // by the pid's low bits
    for (auto& [pid, process] : processes_) {
      // A cut file may have lost the process's name.
      const bool is_overlap = process.name == "Overlap Analysis" || process.name.empty();
      if (!is_overlap || process.overlap.window.empty()) continue;
      process.overlap.device = device_of(pid);
      overlap_devices[pid & kDeviceBits] = process.overlap.device;
      builder_.add_vendor(std::move(process.overlap));
    }
    for (DeviceStream& stream : trace.streams) {
      const std::int64_t pid = std::exchange(stream.process, 0);
      stream.device = overlap_devices.size() == 1 ? overlap_devices.begin()->second : device_of(pid);
    }
    const auto is_kernel = [](const DeviceOp& op) { return op.kind != WorkKind::Copy; };
    if (trace.vendor.empty() && std::ranges::any_of(trace.ops, is_kernel)) {
      builder_.add(
          diagnose(problems::kDerivedOverlap, builder_.file(),
                   "it has no Overlap Analysis, so compute and communication come from its device tasks"));
    }
  }

 private:
  // A pid is (operating system's pid << 10) | (sort index << 5) | device.
  static constexpr std::int64_t kDeviceBits = 31;

  static bool is_range_category(std::string_view category) {
    return category == "mstx" || category == "MsTx" || category == "msprof_tx";
  }

  std::int64_t device_of(std::int64_t pid) const {
    const auto found = processes_.find(pid);
    return (found == processes_.end() ? std::nullopt : found->second.labelled_device)
        .value_or(pid & kDeviceBits);
  }

  std::optional<Interval> timed(const TraceEvent& event, bool matters = true) {
    const auto time = builder_.checked(event, matters);
    if (time) builder_.trace().extent.add(*time);
    return time;
  }

  // These stay out of the flattened loop, which most runs go through without them.
  [[gnu::noinline]] void add_step(const TraceEvent& event) {
    if (const auto time = timed(event)) {
      builder_.trace().ranges.push_back(
          {*time, builder_.intern(event.name), TraceBuilder::kDefaultDomain, 0, id_number(event.tid)});
    }
  }

  [[gnu::noinline]] static void describe_task(const TraceEvent& event, ArgumentRecorder& arguments) {
    arguments.describe_last_device_op(arguments.read(event.args, kAscendTaskKeys));
  }

  [[gnu::noinline]] void describe_operator(const TraceEvent& event) {
    if (ArgumentRecorder* const arguments = builder_.arguments())
      arguments->describe_last_host_op(arguments->read(event.args, kAscendOperatorKeys));
    if (event.category != "cpu_op") {
      HostRecorder* const host = builder_.launches();
      const auto id = host == nullptr ? std::nullopt : integer_arg(event, "\"correlation_id\"");
      if (id) host->queue_last_op(*id, event.category == "dequeue");
    } else if (ShapeRecorder* const shapes = builder_.shapes()) {
      shapes->describe_last_host_op(read_ascend_shape(event.args, *shapes));
    }
  }

  [[gnu::noinline]] void describe_wait(const TraceEvent& event, Interval time) {
    if (const auto link = connection_of(event); link && is_event_task(event.name))
      builder_.waits()->about(*link) = {.stream = parse_integer(event.tid), .time = time};
  }

  [[gnu::noinline]] void add_core_collective(const TraceEvent& event, Interval time, NameId name) {
    core_collectives_.push_back(
        {time, name, id_number(event.pid), 0, std::string(event.tid), connection_of(event)});
  }

  [[gnu::noinline]] void add_hccl_call(const TraceEvent& event, Interval time) {
    std::string lane = "group " + std::string(event.tid);
    if (is_aicpu_call(event.name)) {
      aicpu_calls_.push_back({time, builder_.intern(collective_name(event.name)), id_number(event.pid), 0,
                              std::move(lane), connection_of(event)});
      if (hccl_) aicpu_details_.push_back(HcclLanes::pending(event, time));
      return;
    }
    add_op(event, time, lane, WorkKind::Comm);
    if (hccl_) hccl_->describe_last_op(HcclLanes::pending(event, time));
  }

  [[gnu::noinline]] void add_hccl_task(const TraceEvent& event) {
    if (const auto time = timed(event, false)) hccl_->add_task(event, *time);
  }

  [[gnu::noinline]] void add_metadata(const TraceEvent& event) {
    if (hccl_ && event.name == "thread_name") hccl_->name_lane(event);
    if (event.name == "process_name") {
      if (const auto name = find_member(event.args, "\"name\""))
        processes_[id_number(event.pid)].name = name->raw;
    } else if (event.name == "process_labels") {
      const auto labels = find_member(event.args, "\"labels\"");
      if (labels && labels->raw.starts_with("NPU ")) {
        processes_[id_number(event.pid)].labelled_device = parse_integer(labels->raw.substr(4));
      }
    }
  }

  // The driver's samples of the memory that this process, and all processes, hold on a device.
  void add_counter(const TraceEvent& event) {
    HostRecorder* const host = builder_.counters();
    if (host == nullptr || !event.start || (event.name != "APP/HBM" && event.name != "Device/HBM")) return;
    const auto size = find_member(event.args, "\"KB\"");
    const auto kibibytes = size ? parse_integer(size->raw.substr(0, size->raw.find('.'))) : std::nullopt;
    if (!kibibytes || *kibibytes < 0 || *kibibytes > std::numeric_limits<std::int64_t>::max() / 1024) return;
    host->add_sample(fmt::format("NPU {} used by {}", device_of(id_number(event.pid)),
                                 event.name == "APP/HBM" ? "the process" : "all processes"),
                     *event.start, *kibibytes * 1024);
  }

  void add_operator_stack(const TraceEvent& event) {
    const auto stack = find_member(event.args, "\"Call stack\"");
    if (!stack || !event.start || !event.duration) return;
    builder_.trace().operator_stacks.push_back({{*event.start, *event.start + *event.duration},
                                                builder_.intern(event.name),
                                                builder_.intern(stack->raw)});
  }

  // By name, because the tids differ between versions.
  bool add_overlap(const TraceEvent& event) {
    const bool computes = event.name == "Computing";
    const bool communicates = event.name == "Communication" || event.name == "Communication(Not Overlapped)";
    if ((!computes && !communicates && event.name != "Free") || has_text(event.args, "event_type"))
      return false;
    if (const auto time = timed(event)) {
      VendorRows& overlap =
          *recent_overlaps_.get(event.pid, [&] { return &processes_[id_number(event.pid)].overlap; });
      overlap.window.add(*time);
      if (computes) append_to_large(overlap.compute, *time);
      if (communicates) append_to_large(overlap.comm, *time);
    }
    return true;
  }

  bool add_task(const TraceEvent& event) {
    const auto type = find_member(event.args, "\"Task Type\"");
    if (!type) return false;
    const auto kind = kind_of_task(type->raw, event.name);
    const auto time = timed(event, kind.has_value());
    if (kind && time) add_op(event, *time, event.tid, *kind);
    if (!kind && time && builder_.needs().waits) describe_wait(event, *time);
    return true;
  }

  bool add_range(const TraceEvent& event) {
    const auto type = find_member(event.args, "\"event_type\"");
    // The device's copy of a range has a stream.
    if ((!type && event.category.empty()) || has_text(event.args, "Physic Stream Id")) return false;
    const bool is_mark = type && type->raw.starts_with("marker");
    const auto time = timed(event, !is_mark);
    if (!time || is_mark) return true;
    const auto domain = find_member(event.args, "\"domain\"");
    builder_.trace().ranges.push_back({*time, builder_.intern(event.name),
                                       domain ? builder_.intern(domain->raw) : TraceBuilder::kDefaultDomain,
                                       0, id_number(event.tid)});
    return true;
  }

  bool add_collective(const TraceEvent& event) {
    // The host's call has the same name, and a thread.
    const bool named = event.name.starts_with("hcom_") && !has_text(event.args, "Thread Id");
    if (!named && !has_text(event.args, "alg_type")) return false;
    if (const auto time = timed(event)) add_hccl_call(event, *time);
    return true;
  }

  void add_op(const TraceEvent& event, Interval time, std::string_view stream, WorkKind kind) {
    const std::string_view name = kind == WorkKind::Comm ? collective_name(event.name) : event.name;
    const NameId id = builder_.intern(name);
    if (kind == WorkKind::Compute && builder_.kind_of(id) == WorkKind::Comm)
      return add_core_collective(event, time, id);
    const std::int64_t pid = recent_pids_.get(event.pid, [&] { return id_number(event.pid); });
    builder_.add_op(time, id, builder_.stream(pid, 0, stream), kind);
    if (HostRecorder* const host = builder_.launches()) host->link_last_device_op(connection_of(event));
    if (ArgumentRecorder* const arguments = builder_.arguments()) describe_task(event, *arguments);
  }

  TraceBuilder& builder_;
  std::map<std::int64_t, AscendProcess> processes_;
  std::optional<HcclLanes> hccl_;
  std::vector<CoreCollective> core_collectives_;
  std::vector<CoreCollective> aicpu_calls_;
  std::vector<HcclLanes::PendingCall> aicpu_details_;  // one for each of those, if they are needed
  Recent<std::string, std::int64_t> recent_pids_;
  Recent<std::string, VendorRows*> recent_overlaps_;  // by pid
  std::string name_storage_;
};

}  // namespace

Trace read_ascend_trace(const InputFile& file, TraceBuilder& builder) {
  TraceReader reader(file.path, [](std::string_view, const JsonValue&) {});
  AscendTraceParser parser(builder);
  for (TraceEvent event; reader.next(event);) parser.add(event);
  parser.finish();
  return builder.finish(reader);
}

}  // namespace rlinsight
