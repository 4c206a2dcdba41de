// PyTorch Profiler (Kineto) traces, from each of its accelerators, in every layout since 2021.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "../trace_builder.h"
#include "allocator_events.h"
#include "format.h"
#include "overruns.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/capture_names.h"
#include "torch_args.h"

namespace rlinsight {
namespace {

enum class TorchCategory : std::uint8_t {
  Operator,
  OperatorOrAnnotation,  // in 2021, and without Kineto, they look alike
  Python,
  Runtime,
  Annotation,
  Kernel,
  Copy,
  Vendor,    // what it is depends on its name and row
  Profiler,  // Kineto's own
  Other,     // such as the device's copy of an annotation
};

TorchCategory torch_category(std::string_view name) {
  using enum TorchCategory;
  if (name == "cpu_op") return Operator;
  if (name == "kernel" || name == "Kernel") return Kernel;
  if (name == "python_function") return Python;
  if (name.ends_with("_runtime") || name.ends_with("_driver") || name == "Runtime") return Runtime;
  if (name.ends_with("_memcpy") || name.ends_with("_memset") || name == "Memcpy" || name == "Memset")
    return Copy;
  if (name == "user_annotation") return Annotation;
  if (name == "Operator" || name.empty()) return OperatorOrAnnotation;
  if (name == "mtia_ccp_events" || name == "hpu_op" || name == "collective_comm") return Vendor;
  if (name.ends_with("_kernel")) return Kernel;
  return name == "Trace" || name == "overhead" ? Profiler : Other;
}

// MTIA has all its device's events in one category. The other two are host calls, except on a device's rows.
TorchCategory vendor_category(const TraceEvent& event, std::optional<std::int64_t> host_pid) {
  using enum TorchCategory;
  constexpr std::int64_t kMostDevicesOfAHost = 64;
  const auto pid = parse_integer(event.pid);
  const bool on_device =
      event.category == "mtia_ccp_events" || (pid && pid != host_pid && pid < kMostDevicesOfAHost);
  if (!on_device) return event.category == "hpu_op" ? Runtime : Other;
  if (event.name == "event_wait" || event.name == "event_record") return Other;
  return lowercase(event.name.substr(0, 3)) == "dma" ? Copy : Kernel;
}

// Python's calls include those that start and stop the profiler. Meanwhile the runtime is called too: the
// profiler synchronises the device, and NCCL's watchdog goes on polling.
bool belongs_to_job(TorchCategory category, std::string_view name) {
  using enum TorchCategory;
  if (category == Runtime) return contains(name, "Launch");
  if (category == OperatorOrAnnotation) return name != "Record Window End";
  return category != Python && category != Profiler;
}

// Of all events, and of the job's.
struct TorchExtents {
  Extent all;
  Extent job;

  void add(Interval time, bool is_of_job) {
    all.add(time);
    if (is_of_job) job.add(time);
  }
};

// Traces of 2021 have no totals, and so no counters.
void add_torch_memory(const TraceEvent& event, HostRecorder& host) {
  enum DeviceType : std::uint8_t { Cpu = 0, Cuda = 1, Hip = 6 };
  const auto allocated = integer_arg(event, "\"Total Allocated\"");
  if (!event.start || !allocated) return;
  const std::int64_t type = integer_arg(event, "\"Device Type\"").value_or(Cpu);
  const std::string device = type == Cpu
                                 ? "CPU"
                                 : fmt::format("{} {}", type == Cuda || type == Hip ? "GPU" : "Device",
                                               integer_arg(event, "\"Device Id\"").value_or(0));
  host.add_sample(device + " allocated", *event.start, *allocated);
  if (const auto reserved = integer_arg(event, "\"Total Reserved\""))
    host.add_sample(device + " reserved", *event.start, *reserved);
}

void add_torch_thread_name(const TraceEvent& event, std::int64_t process, HostRecorder& host) {
  const auto name = find_member(event.args, "\"name\"");
  // In a container, a thread can have the number of a stream.
  if (name && !name->raw.starts_with("stream "))
    host.name_thread(process, id_number(event.tid), decode_json_string(trimmed(name->raw)));
}

class TorchParser {
 public:
  TorchParser(const InputFile& file, const ParseOptions& options)
      : options_(options),
        builder_(file.relative, options),
        reader_(file.path,
                [this](std::string_view key, const JsonValue& value) { read_header(key, value); }) {
    builder_.trace().origin = origin_in_names(file.path, file.relative);
    builder_.trace().role = role_in_names(file.path, {}, options.stages);
  }

  Trace parse() {
    const bool reads_notes = builder_.needs().counters || builder_.needs().allocator;
    bool& has_memory = builder_.trace().has_device_memory_events;
    TraceEvent event;
    while (!unwanted_ && reader_.next(event)) {
      if (event.pid.starts_with('[')) take_rank_label(event);
      if (reads_notes) add_note(event);
      if (!has_memory && event.name.starts_with('[')) has_memory = is_device_memory_event(event);
      if (builder_.needs().waits && may_tell_of_wait(event))
        read_torch_wait(event, process_, *builder_.waits());
      if (event.phase == 'X' || event.duration) add(event);
      if (event.phase == 'M' && event.name == "thread_name" && builder_.host() != nullptr)
        add_torch_thread_name(event, process_, *builder_.host());
    }
    if (unwanted_) return {.origin = builder_.trace().origin};
    finish_device_ops();
    keep_or_drop_clamped();
    choose_clock();
    builder_.trace().allocator = allocator_.finish();
    if (CollectiveRecorder* const collectives = builder_.collectives())
      fill_world_groups(builder_.trace(), *collectives);
    return builder_.finish(reader_);
  }

 private:
  void read_header(std::string_view key, const JsonValue& value) {
    CaptureOrigin& origin = builder_.trace().origin;
    if (key == "baseTimeNanoseconds") base_ = parse_integer(value.raw);
    if (key == "host_name") origin.host = decode_json_string(value.raw);
    if (key == "with_stack") has_stacks_ = value.raw == "true" || value.raw == "1";
    if (key == "rlinsight_synthetic") origin.synthetic = value.raw == "true";
    if (key == "deviceProperties" && builder_.needs().allocator) allocator_.read_capacities(value.raw);
    if (key == "deviceProperties" && builder_.needs().devices)
      read_torch_devices(value.raw, builder_.trace());
    // A merged trace has that of its first rank.
    if (key != "distributedInfo" || !origin.merged_ranks.empty()) return;
    if (CollectiveRecorder* const collectives = builder_.collectives())
      read_torch_groups(value.raw, *collectives);
    JsonScanner(value.raw).members([&](std::string_view name, const JsonValue& member) {
      // Tools that rewrite a trace through floats leave 1.0.
      const auto number =
          parse_integer(member.raw.substr(0, member.raw.size() - (member.raw.ends_with(".0") ? 2 : 0)));
      if (!number || *number < 0) return;
      if (name == "world_size") origin.world_size = number;
      if (name == "rank") {
        origin.rank = number;
        unwanted_ = !options_.ranks.contains(*number);
      }
    });
  }

  // SGLang's merged trace puts each event's rank before its pid: "[TP00-PP01] 7".
  void take_rank_label(TraceEvent& event) {
    const std::size_t end = event.pid.find("] ");
    if (end == std::string_view::npos) return;
    CaptureOrigin& origin = builder_.trace().origin;
    const std::string label = valid_utf8(event.pid.substr(1, end - 1));
    const auto [entry, is_new] = processes_.try_emplace(label, std::ssize(processes_));
    if (is_new) origin.merged_ranks.push_back(label);
    origin.rank = origin.world_size = std::nullopt;
    origin.is_engine = true;
    process_ = entry->second;
    event.pid.remove_prefix(end + 2);
  }

  [[nodiscard]] HostRecorder::LinkId correlation_of(const TraceEvent& event) const {
    return torch_link(process_, integer_arg(event, "\"correlation\""));
  }

  void add_note(const TraceEvent& event) {
    if (builder_.needs().allocator) allocator_.add(event);
    if (builder_.counters() != nullptr && event.name == "[memory]")
      add_torch_memory(event, *builder_.counters());
  }

  // Flattened, so that comparing with a literal takes an instruction or two and not a call.
  [[gnu::flatten]] void add(const TraceEvent& event) {
    using enum TorchCategory;
    const TorchCategory category = category_of(event);
    // One exporter gives allocations a duration that means nothing.
    if (event.name == "[memory]") return;
    const auto host_kind = wanted_host_kind(category);
    const bool matters = (host_kind && builder_.reports_host_ops()) || category == Annotation ||
                         category == Kernel || category == Copy;
    const auto time = builder_.checked(event, matters);
    if (!time) return;
    if (category == Kernel || category == Copy) return add_device_op(event, *time, category);
    widen_extents(*time, belongs_to_job(category, event.name));
    if (!builder_.trace().origin.pid && !event.category.starts_with("gpu_") &&
        event.category != "cuda_sync") {
      builder_.trace().origin.pid = parse_integer(event.pid);
    }
    if (category == Annotation) {
      builder_.trace().ranges.push_back(
          {*time, builder_.intern(event.name), TraceBuilder::kDefaultDomain, process_, id_number(event.tid)});
    } else if (host_kind) {
      add_host_op(event, *time, *host_kind, *builder_.host());
    }
    // The device has a copy of each annotation, in a category of its own.
    if (builder_.needs().collectives && (category == Annotation || host_kind == HostOpKind::Operator) &&
        is_collective_call(event.name))
      add_collective(event, *time);
  }

  void add_device_op(const TraceEvent& event, Interval time, TorchCategory category) {
    const NameId name = builder_.intern(event.name);
    WorkKind kind = category == TorchCategory::Copy ? WorkKind::Copy : builder_.kind_of(name);
    if (kind == WorkKind::Compute && (names_collective(event.args) || event.category == "collective_comm"))
      kind = WorkKind::Comm;
    builder_.add_op(time, name, builder_.stream(process_, device_of(event), event.tid), kind);
    const HostRecorder::LinkId link = correlation_of(event);
    append_to_large(correlations_, static_cast<std::uint32_t>(link.value_or(0)));

    if (builder_.needs().launches) describe_device_op(event, link, kind);
  }

  void widen_extents(Interval time, bool is_of_job) {
    (time.start > 0 ? timed_ : clamped_).add(time, is_of_job);
    if (time.start <= 0) ++clamped_count_;
  }

  void finish_device_ops() {
    Trace& trace = builder_.trace();
    if (const std::uint64_t cut = rows_are_streams_ ? cut_overruns(trace.ops, correlations_) : 0; cut > 0) {
      builder_.add(diagnose(problems::kDurationCut, builder_.file(),
                            fmt::format("{} ran past the end of the next on the same stream, which cannot be",
                                        counted(cut, "kernel")),
                            cut));
    }
    correlations_ = std::vector<std::uint32_t>();
    for (const DeviceOp& op : trace.ops) widen_extents(op.time, true);
  }

  [[nodiscard]] TorchCategory category_of(const TraceEvent& event) {
    using enum TorchCategory;
    const TorchCategory category = torch_category(event.category);
    if (category == Vendor) {
      const TorchCategory found = vendor_category(event, builder_.trace().origin.pid);
      rows_are_streams_ &= found != Kernel;
      return found;
    }
    // Until 2022, annotations had the operators' category.
    if (category == Operator && is_profiler_step(event.name)) return Annotation;
    if (category != OperatorOrAnnotation) return category;
    return is_profiler_step(event.name) || options_.stages.is_known(event.name) ? Annotation : category;
  }

  [[nodiscard]] std::optional<HostOpKind> wanted_host_kind(TorchCategory category) const {
    using enum TorchCategory;
    const TraceNeeds& needs = builder_.needs();
    if (category == Runtime && (needs.launches || needs.host_ops)) return HostOpKind::Runtime;
    if (!needs.host_ops) return std::nullopt;
    if (category == Operator || category == OperatorOrAnnotation) return HostOpKind::Operator;
    return category == Python ? std::optional(HostOpKind::Python) : std::nullopt;
  }

  // These three stay out of the flattened loop, to keep it small.
  [[gnu::noinline]] void describe_device_op(const TraceEvent& event, HostRecorder::LinkId link,
                                            WorkKind kind) {
    builder_.launches()->link_last_device_op(link);
    if (builder_.needs().arguments) read_torch_arguments(event.args, kind, *builder_.arguments());
    CollectiveRecorder* const collectives = builder_.collectives();
    if (collectives == nullptr || kind != WorkKind::Comm) return;
    if (const auto call = read_collective_args(event.args, *collectives))
      collectives->describe_op(collectives->last_op(), *call);
  }

  [[gnu::noinline]] void add_collective(const TraceEvent& event, Interval time) {
    read_torch_collective(event, process_, time, *builder_.collectives());
  }

  [[gnu::noinline]] void describe_operator(const TraceEvent& event) {
    builder_.shapes()->describe_last_host_op(read_torch_shape(event.args, *builder_.shapes()));
    if (!has_stacks_) return;
    if (const auto number = integer_arg(event, "\"Sequence number\""))
      builder_.host()->number_last_op(*number);
  }

  void add_host_op(const TraceEvent& event, Interval time, HostOpKind kind, HostRecorder& host) {
    const std::string_view name = kind == HostOpKind::Python && !builder_.needs().object_addresses
                                      ? without_address(event.name, name_storage_)
                                      : event.name;
    host.add_op(
        time, builder_.intern_host_name(name),
        process_ == 0 ? host.thread(event.tid) : host.thread(process_, id_number(event.tid)), kind,
        kind == HostOpKind::Runtime && builder_.needs().launches ? correlation_of(event) : std::nullopt);
    if (builder_.needs().arguments) read_torch_arguments(event.args, kind, *builder_.arguments());
    if (kind == HostOpKind::Operator && builder_.needs().shapes) describe_operator(event);
  }

  // The pid of a device event is its device, unless a tool has renamed it.
  static std::int64_t device_of(const TraceEvent& event) {
    if (event.pid.size() == 1 && event.pid[0] >= '0' && event.pid[0] <= '9') return event.pid[0] - '0';
    if (const auto device = parse_integer(event.pid)) return *device;
    const auto recorded = find_member(event.args, "\"device\"");
    return id_number(recorded ? recorded->raw : event.pid);
  }

  // Kineto clamps a time before its base to 0. Kept, one such event would stretch the capture by months.
  void keep_or_drop_clamped() {
    Trace& trace = builder_.trace();
    trace.extent = timed_.all;
    trace.job_extent = timed_.job;
    if (clamped_.all.empty()) return;
    if (trace.extent.empty() ||
        trace.extent.interval().start - clamped_.all.interval().end < 3600 * kSecond) {
      trace.extent.add(clamped_.all.interval());
      if (!clamped_.job.empty()) trace.job_extent.add(clamped_.job.interval());
      return;
    }
    builder_.count_untimed(clamped_count_);
    builder_.drop_clamped();
  }

  void choose_clock() {
    Trace& trace = builder_.trace();
    const Interval extent = trace.extent.interval();
    if (extent.start >= kEarliestWallClock) return;
    const Nanos base = base_.value_or(0);
    if (base > 0 && base <= kLatestTime - extent.end) {
      trace.base = base;
      return;
    }
    trace.clock = Clock::Unanchored;
    if (reader_.ending() == TraceEnding::CutAfterEvents) {
      builder_.add(
          diagnose(problems::kCutFile, builder_.file(), "its base time went missing with the file's end"));
    }
  }

  const ParseOptions& options_;
  TraceBuilder builder_;
  AllocatorRecorder allocator_;
  TraceReader reader_;
  std::optional<Nanos> base_;
  std::map<std::string, std::int64_t> processes_;  // of a merged trace, by label
  std::int64_t process_ = 0;
  std::vector<std::uint32_t> correlations_;  // of the device ops
  bool rows_are_streams_ = true;
  bool has_stacks_ = false;
  std::string name_storage_;
  TorchExtents timed_;
  TorchExtents clamped_;
  std::uint64_t clamped_count_ = 0;
  bool unwanted_ = false;
};

}  // namespace

Trace parse_torch(const InputFile& file, const ParseOptions& options) {
  return TorchParser(file, options).parse();
}

}  // namespace rlinsight
