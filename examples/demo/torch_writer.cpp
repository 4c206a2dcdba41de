// Traces of the PyTorch profiler, laid out as Kineto writes them: all host operators, then each device
// event with its launch and the flow between the two.
#include <algorithm>

#include "files.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

// Kineto counts from the wall clock, floored to a quarter of a year.
constexpr Nanos kKinetoBasePeriod = 7'889'238 * kSecond;
constexpr Nanos kKinetoBase = kJobStart / kKinetoBasePeriod * kKinetoBasePeriod;

// With these, one event in ten is device work, as in real traces.
constexpr std::array<std::string_view, 5> kHelperOperators{"aten::view", "aten::transpose",
                                                           "aten::as_strided", "aten::empty", "aten::expand"};

// A device event, and when the host was busy launching it.
struct Launch {
  Work work;
  Interval host;
  std::int64_t id = 0;

  // The helper operators and then the runtime call each take one slot inside the host operator.
  [[nodiscard]] Interval slot(std::size_t index) const {
    const Nanos length = host.length() / static_cast<Nanos>(kHelperOperators.size() + 2);
    const Nanos start = host.start + length / 2 + static_cast<Nanos>(index) * length;
    return {start, start + length * static_cast<Nanos>(3 + index) / 9};
  }
};

std::vector<Launch> launches_of(const Recording& recording) {
  std::vector<Launch> launches;
  for (const StageRun& run : recording.runs) {
    Nanos host_free = run.time.start;
    for (const Work& work : run.work) {
      const Nanos lead = 40 * kMicrosecond + work.time.length() % (50 * kMicrosecond);
      const Interval host{std::max(host_free, work.time.start - lead), work.time.start};
      launches.push_back({work, host, static_cast<std::int64_t>(launches.size()) + 1});
      host_free = host.end;
    }
  }
  return launches;
}

class KinetoTrace {
 public:
  KinetoTrace(const std::filesystem::path& path, Process process)
      : file_(path), process_(std::move(process)) {
    file_.print(R"({{
  "schemaVersion": 1,
  "deviceProperties": [
    {{
      "id": {}, "name": "Synthetic GPU", "totalGlobalMem": 85029158912,
      "computeMajor": 9, "computeMinor": 0, "warpSize": 32, "numSms": 132
    }}
  ],
  "rlinsight_synthetic": true,
  "distributedInfo": {{"backend": "nccl", "rank": {}, "world_size": {}}},
  "host_name": "{}",
  "record_shapes": 1,
  "displayTimeUnit": "ms",
  "baseTimeNanoseconds": {},
  "traceEvents": [)",
                process_.device, process_.rank, process_.world_size, process_.host, kKinetoBase);
  }

  void annotation(std::string_view name, Interval time) {
    begin_event("user_annotation", name, process_.pid, process_.pid, time);
    file_.print("\"External id\": 0,\"Record function id\": 0, \"Ev Idx\": {}\n    }}\n  }},",
                host_events_++);
  }

  void host_operators(const Launch& launch) {
    host_operator(launch.work.operation->host, launch.host, launch.id);
    for (std::size_t i = 0; i < kHelperOperators.size(); ++i) {
      host_operator(kHelperOperators[i], launch.slot(i), launch.id);
    }
  }

  void device_event(const Launch& launch) {
    const Operation& operation = *launch.work.operation;
    begin_event(operation.is_copy() ? "gpu_memcpy" : "kernel", operation.cuda, process_.device,
                operation.stream(), launch.work.time);
    file_.print(R"("External id": {0}, "device": {1}, "context": 1, "stream": {2}, "correlation": {0},)",
                launch.id, process_.device, operation.stream());
    if (operation.is_copy()) {
      file_.print("\n      \"bytes\": {}, \"memory bandwidth (GB/s)\": 24.0", launch.work.time.length() * 24);
    } else {
      file_.print(R"(
      "registers per thread": 168, "shared memory": 49152, "grid": [{}, 1, 1], "block": [384, 1, 1])",
                  132 * (1 + operation.weight));
    }
    file_.print("\n    }}\n  }},");
  }

  void runtime_call(const Launch& launch) {
    const Operation& operation = *launch.work.operation;
    const Interval call = launch.slot(kHelperOperators.size());
    flow('f', launch.id, process_.device, operation.stream(), launch.work.time.start);
    begin_event("cuda_runtime", operation.is_copy() ? "cudaMemcpyAsync" : "cudaLaunchKernel", process_.pid,
                process_.pid, call);
    file_.print("\"External id\": {0}, \"cbid\": {1}, \"correlation\": {0}\n    }}\n  }},", launch.id,
                operation.is_copy() ? 41 : 211);
    flow('s', launch.id, process_.pid, process_.pid, call.start);
  }

  void finish(Interval time, std::string_view name) {
    label_process(process_.pid, "CPU", time.start);
    label_process(process_.device, fmt::format("GPU {}", process_.device), time.start);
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

  void host_operator(std::string_view name, Interval time, std::int64_t id) {
    begin_event("cpu_op", name, process_.pid, process_.pid, time);
    file_.print(R"("External id": {},"Record function id": 0, "Input type": ["c10::BFloat16"], )"
                "\"Input Dims\": [[{}, 4096]], \"Ev Idx\": {}\n    }}\n  }},",
                id, 2048 + id / 64 * 37 % 4096, host_events_++);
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
  Process process_;
  std::int64_t host_events_ = 0;
};

std::string torch_file_name(const Recording& recording) {
  const Process& process = recording.process;
  if (process.replica) {
    return fmt::format("{}{}_{}.{}.pt.trace.json.gz", replica_folder(*process.replica), process.host,
                       process.pid, recording.time.end);
  }
  return fmt::format("actor-rollout-ref_train_step{}_rank{}-of-{}_pid{}_{}.json.gz", process.step,
                     process.rank, process.world_size, process.pid, file_timestamp(recording.time.end));
}

}  // namespace

std::string write_torch_capture(const Job& job, const Recording& recording,
                                const std::filesystem::path& folder) {
  std::string name = torch_file_name(recording);
  KinetoTrace trace(folder / name, recording.process);
  // vLLM knows nothing of verl's stages: only its folder says what it did.
  if (!recording.process.replica) {
    for (const StageRun& run : recording.runs) {
      trace.annotation(run.stage, run.time);
      for (const Range& section : run.sections) trace.annotation(section.name, section.time);
    }
  }
  const std::vector<Launch> launches = launches_of(recording);
  const bool with_host = !job.options.device_only;
  if (with_host) {
    for (const Launch& launch : launches) trace.host_operators(launch);
  }
  for (const Launch& launch : launches) {
    trace.device_event(launch);
    if (with_host) trace.runtime_call(launch);
  }
  trace.finish(recording.time, name);
  return name;
}

}  // namespace rlinsight::demo
