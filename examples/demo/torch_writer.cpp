// Traces of the PyTorch profiler, laid out as Kineto writes them: all host operators, then each device
// event with its launch and the flow between the two.
#include <fmt/ranges.h>

#include "files.h"
#include "simulator/events.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

// Kineto counts from the wall clock, floored to a quarter of a year.
constexpr Nanos kKinetoBasePeriod = 7'889'238 * kSecond;
constexpr Nanos kKinetoBase = sim::kJobStart / kKinetoBasePeriod * kKinetoBasePeriod;

// With these, one event in ten is device work, as in real traces.
constexpr std::array<std::string_view, 5> kHelperOperators{"aten::view", "aten::transpose",
                                                           "aten::as_strided", "aten::empty", "aten::expand"};

// It lists whole groups in every file, so it is left out where that would be most of a small one.
std::string pg_config(const Profile& profile) {
  constexpr int kMostListedRanks = 256;
  if (profile.layout.ranks() > kMostListedRanks) return {};
  std::vector<std::string> entries;
  for (const sim::Group& group : profile.layout.groups_of(profile.rank)) {
    entries.push_back(fmt::format(
        R"({{"pg_name": "{}", "pg_desc": "{}", "backend_config": "cuda:nccl", "pg_size": {}, "ranks": {}}})",
        profile.layout.number_of(group), sim::torch_description(group.role), group.size, group.ranks()));
  }
  return fmt::format(R"(, "pg_count": {}, "pg_config": [{}])", entries.size(), fmt::join(entries, ", "));
}

// torch cuts a list of more than 30.
std::string listed_ranks(sim::Group group) {
  constexpr int kLongestList = 30;
  if (group.size <= kLongestList) return fmt::format("{}", group.ranks());
  const int last = group.first + (group.size - 1) * group.stride;
  group.size = kLongestList - 1;
  return fmt::format("[{}, ..., {}]", fmt::join(group.ranks(), ", "), last);
}

// As record_param_comms has them, and the kernel after it.
std::string collective_arguments(const Profile& profile, const sim::Action& action) {
  const sim::Group group = profile.group_of(action);
  const int number = profile.layout.number_of(group);
  const sim::Elements elements = sim::elements_of(action, group);
  const std::string text = fmt::format(
      R"("Collective name": "{}", "In msg nelems": {}, "Out msg nelems": {}, "Group size": {}, )"
      R"("dtype": "BFloat16", "Process Group Name": "{}", "Process Group Description": "{}", )"
      R"("Process Group Ranks": "{}", "Global rank start": {}, "Global rank stride": {}, "Seq": {})",
      action.operation->collective, elements.in, elements.out, group.size, number,
      sim::torch_description(group.role), listed_ranks(group), group.first, group.stride, action.sequence);
  if (action.peer == sim::kNone)
    return fmt::format(R"({}, "Comms Id": {})", text, sim::shared_id(number, action.sequence));
  return fmt::format(R"({}, "{} Rank": {})", text,
                     action.operation->effect == sim::Effect::Send ? "Dst" : "Src", action.peer);
}

std::string shape_arguments(const std::vector<std::vector<std::int64_t>>& operands) {
  const std::vector<std::string_view> types(operands.size(), R"("c10::BFloat16")");
  return fmt::format(R"("Input type": [{}], "Input Dims": {})", fmt::join(types, ", "), operands);
}

class KinetoTrace {
 public:
  KinetoTrace(const std::filesystem::path& path, const Profile& profile) : file_(path), profile_(profile) {
    file_.print(R"({{
  "schemaVersion": 1,
  "deviceProperties": [
    {{
      "id": {}, "name": "Synthetic GPU", "totalGlobalMem": 85029158912,
      "computeMajor": 9, "computeMinor": 0, "warpSize": 32, "numSms": 132
    }}
  ],
  "rlinsight_synthetic": true,
  "distributedInfo": {{"backend": "nccl", "rank": {}, "world_size": {}{}}},
  "host_name": "{}",
  "record_shapes": 1,
  "displayTimeUnit": "ms",
  "baseTimeNanoseconds": {},
  "traceEvents": [)",
                profile.device, profile.rank, profile.layout.ranks(), pg_config(profile), profile.host,
                kKinetoBase);
  }

  void annotation(std::string_view name, Interval time) {
    begin_host_event("user_annotation", name, time);
    file_.print("\"External id\": 0,\"Record function id\": 0, \"Ev Idx\": {}\n    }}\n  }},",
                host_events_++);
  }

  void function(std::string_view name, Interval time) {
    begin_host_event("python_function", name, time);
    file_.print("\"Python id\": {0}, \"Ev Idx\": {0}\n    }}\n  }},", host_events_++);
  }

  void host_operators(const sim::Action& action, std::int64_t id) {
    using enum sim::HostEventKind;
    auto operands = sim::operands_of(action);
    for (const auto& [kind, name, time, order] : sim::HostEvents(action)) {
      if (kind == Function) function(name, time);
      if (kind == Annotation) annotation(name, time);
      if (kind == Arguments) host_operator(name, time, id, collective_arguments(profile_, action));
      if (kind == Operator)
        host_operator(name, time, id,
                      operands.empty() ? R"("Collective name": "wait")" : shape_arguments(operands));
    }
    if (!action.operation->is_compute()) return;
    operands.resize(1);
    const std::string shape = shape_arguments(operands);
    const Nanos slot = (action.launch.start - action.host.start) / (std::ssize(kHelperOperators) + 1);
    Nanos start = action.host.start + slot / 2;
    for (const std::string_view helper : kHelperOperators) {
      host_operator(helper, {start, start + slot / 2}, id, shape);
      start += slot;
    }
  }

  void device_event(const sim::Action& action, std::int64_t id) {
    const sim::Operation& operation = *action.operation;
    begin_event(operation.is_copy() ? "gpu_memcpy" : "kernel", operation.cuda, profile_.device,
                action.stream_number(), action.device);
    file_.print(R"("External id": {}, "device": {}, "context": 1, "stream": {}, "correlation": {},)", id,
                profile_.device, action.stream_number(), sim::launch_correlation(id));
    if (operation.is_copy()) {
      file_.print("\n      \"bytes\": {}, \"memory bandwidth (GB/s)\": 24.0", action.size.bytes());
    } else {
      file_.print(R"(
      "registers per thread": 168, "shared memory": 49152, "grid": [{}, 1, 1], "block": [384, 1, 1])",
                  operation.is_comm() ? 24 : action.size.rows / 128 + 1);
    }
    if (!operation.collective.empty()) file_.print(", {}", collective_arguments(profile_, action));
    file_.print("\n    }}\n  }},");
  }

  void runtime_calls(const sim::Action& action, std::int64_t id) {
    for (const sim::HostEvent& event : sim::HostEvents(action)) {
      const bool launches = event.kind == sim::HostEventKind::Launch;
      if (!launches && event.kind != sim::HostEventKind::Runtime) continue;
      const std::int64_t correlation = sim::launch_correlation(id) + event.order;
      if (launches) flow('f', correlation, profile_.device, action.stream_number(), action.device.start);
      begin_host_event(event.name.starts_with("cuda") ? "cuda_runtime" : "cuda_driver", event.name,
                       event.time);
      file_.print("\"External id\": {}, \"correlation\": {}\n    }}\n  }},", id, correlation);
      if (launches) flow('s', correlation, profile_.pid, profile_.pid, event.time.start);
    }
  }

  void finish(std::string_view name) {
    const Interval time = profile_.time;
    label_process(profile_.pid, "CPU", time.start);
    label_process(profile_.device, fmt::format("GPU {}", profile_.device), time.start);
    file_.print(R"json(
  {{
    "ph": "X", "cat": "Trace", "ts": {}, "dur": {},
    "pid": "Spans", "tid": "PyTorch Profiler",
    "name": "PyTorch Profiler (0)",
    "args": {{
      "Op count": 0
    }}
  }},
  {{
    "name": "Record Window End", "ph": "i", "s": "g",
    "pid": "", "tid": "", "ts": {}
  }}
  ],
  "traceName": "{}"
}}
)json",
                micros(time.start - kKinetoBase), micros(time.length()), micros(time.end - kKinetoBase),
                name);
    file_.close();
  }

 private:
  // Leaves the event open inside its args.
  void begin_event(std::string_view category, std::string_view name, int pid, int tid, Interval time) {
    file_.print(R"(
  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": {},
    "ts": {}, "dur": {},
    "args": {{
      )",
                category, name, pid, tid, micros(time.start - kKinetoBase), micros(time.length()));
  }

  void begin_host_event(std::string_view category, std::string_view name, Interval time) {
    begin_event(category, name, profile_.pid, profile_.pid, time);
  }

  void host_operator(std::string_view name, Interval time, std::int64_t id, std::string_view arguments) {
    begin_host_event("cpu_op", name, time);
    file_.print("\"External id\": {},\"Record function id\": 0, {}, \"Ev Idx\": {}\n    }}\n  }},", id,
                arguments, host_events_++);
  }

  void flow(char phase, std::int64_t id, int pid, int tid, Nanos time) {
    file_.print(R"(
  {{
    "ph": "{}", "id": {}, "pid": {}, "tid": {}, "ts": {},
    "cat": "ac2g", "name": "ac2g"{}
  }},)",
                phase, id, pid, tid, micros(time - kKinetoBase), phase == 'f' ? R"(, "bp": "e")" : "");
  }

  void label_process(int pid, std::string_view label, Nanos time) {
    file_.print(R"(
  {{
    "name": "process_labels", "ph": "M", "ts": {}, "pid": {}, "tid": 0,
    "args": {{
      "labels": "{}"
    }}
  }},)",
                micros(time - kKinetoBase), pid, label);
  }

  TextFile file_;
  const Profile& profile_;
  std::int64_t host_events_ = 0;
};

std::string torch_file_name(const Profile& profile) {
  if (profile.replica) {
    return fmt::format("{}{}_{}.{}.pt.trace.json.gz", replica_folder(*profile.replica), profile.host,
                       profile.pid, profile.time.end);
  }
  const sim::Layout& layout = profile.layout;
  const sim::Place place = layout.place_of(profile.rank);
  // verl names a rank's place only under Megatron.
  const std::string megatron =
      layout.data == layout.ranks()
          ? ""
          : fmt::format("_tp{}-pp{}-dp{}-cp0", place.tensor, place.pipeline, place.data);
  return fmt::format("actor-rollout-ref_train_step{}_rank{}-of-{}{}_pid{}_{}.json.gz", profile.step,
                     profile.rank, layout.ranks(), megatron, profile.pid, file_timestamp(profile.time.end));
}

}  // namespace

std::string write_torch_capture(const Profile& profile, const std::filesystem::path& folder) {
  std::string name = torch_file_name(profile);
  KinetoTrace trace(folder / name, profile);
  for (const sim::ScopeKind kind : {sim::ScopeKind::Stage, sim::ScopeKind::Annotation})
    profile.for_each_scope(kind, [&](const sim::Scope& scope) { trace.annotation(scope.name, scope.time); });
  const bool with_host = !profile.options->device_only;
  if (with_host) {
    profile.for_each_scope(sim::ScopeKind::Function,
                           [&](const sim::Scope& scope) { trace.function(scope.name, scope.time); });
    profile.for_each_action(
        [&](const sim::Action& action, std::int64_t id) { trace.host_operators(action, id); });
  }
  profile.for_each_action([&](const sim::Action& action, std::int64_t id) {
    if (action.operation->launches()) trace.device_event(action, id);
    if (with_host) trace.runtime_calls(action, id);
  });
  trace.finish(name);
  return name;
}

}  // namespace rlinsight::demo
