// Analysed *_ascend_pt folders: a database as verl exports it, or trace_view.json as vllm-ascend does.
#include "database.h"
#include "files.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

constexpr const char* kAscendSchema = R"(
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE META_DATA (name TEXT, value TEXT);
CREATE TABLE SESSION_TIME_INFO (startTimeNs INTEGER, endTimeNs INTEGER);
CREATE TABLE HOST_INFO (hostUid TEXT, hostName TEXT);
CREATE TABLE RANK_DEVICE_MAP (rankId INTEGER, deviceId INTEGER);
CREATE TABLE TASK (startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER,
  globalTaskId INTEGER, globalPid INTEGER, taskType INTEGER, streamId INTEGER, taskId INTEGER);
CREATE TABLE COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, opType INTEGER);
CREATE TABLE COMMUNICATION_OP (opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER,
  groupName INTEGER, opId INTEGER PRIMARY KEY, opType INTEGER, deviceId INTEGER);
CREATE TABLE MSTX_EVENTS (startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER, category INTEGER,
  message INTEGER, globalTid INTEGER, endGlobalTid INTEGER, domainId INTEGER, connectionId INTEGER);
)";

std::string_view ascend_task_type(const Operation& operation) {
  if (operation.is_copy()) return "MEMCPY_ASYNC";
  return operation.is_comm() ? "NOTIFY_WAIT" : "KERNEL_AICORE";
}

// HCCL numbers each call of a collective.
std::string ascend_name(const Operation& operation, std::int64_t id) {
  return operation.is_comm() ? fmt::format("{}_612_{}_1", operation.ascend, id)
                             : std::string(operation.ascend);
}

// vllm-ascend records with MSTX off, and verl marks only whole stages.
std::vector<Range> mstx_ranges(const Recording& recording) {
  std::vector<Range> ranges;
  if (recording.process.replica) return ranges;
  for (const StageRun& run : recording.runs) ranges.push_back({std::string(run.stage), run.time});
  return ranges;
}

void insert_ascend_task(Database& db, const Process& process, const Work& work, std::int64_t id) {
  const Operation& operation = *work.operation;
  const std::int64_t type = db.intern(ascend_task_type(operation));
  db.insert("TASK", {work.time.start, work.time.end, process.device, id, id, process.pid, type,
                     operation.stream(), id});
  if (operation.is_copy()) return;
  const std::int64_t name = db.intern(ascend_name(operation, id));
  if (operation.is_comm()) {
    db.insert("COMMUNICATION_OP", {name, work.time.start, work.time.end, id, db.intern("default_group"), id,
                                   db.intern(operation.ascend), process.device});
  } else {
    db.insert("COMPUTE_TASK_INFO", {name, id, type, name});
  }
}

void write_ascend_database(const Recording& recording, const std::filesystem::path& path) {
  constexpr int kStartEndRange = 2;
  const Process& process = recording.process;
  Database db(kAscendSchema, "STRING_IDS");
  db.insert("META_DATA", {"SCHEMA_VERSION", "1.1.0"});
  db.insert("SESSION_TIME_INFO", {recording.time.start, recording.time.end});
  db.insert("HOST_INFO", {process.host, process.host});
  db.insert("RANK_DEVICE_MAP", {process.rank, process.device});
  std::int64_t id = 0;
  for (const StageRun& run : recording.runs) {
    for (const Work& work : run.work) insert_ascend_task(db, process, work, ++id);
  }
  const std::int64_t thread = (std::int64_t{process.pid} << 32) + process.pid;
  for (const Range& range : mstx_ranges(recording)) {
    ++id;
    db.insert("MSTX_EVENTS", {range.time.start, range.time.end, kStartEndRange, id, nullptr,
                              db.intern(range.name), thread, thread, db.intern("default"), id});
  }
  db.save_as(path);
}

class TraceView {
 public:
  TraceView(const std::filesystem::path& path, const Recording& recording)
      : file_(path), recording_(recording) {}

  void write() {
    file_.print("[");
    write_tasks("Ascend Hardware", 13, false);
    write_tasks("Communication", 14, true);
    write_overlap_analysis();
    write_ranges();
    file_.print("]");
    file_.close();
  }

 private:
  void write_tasks(std::string_view process_name, int sort_index, bool comm) {
    begin_process(process_name, sort_index, fmt::format("NPU {}", recording_.process.device));
    std::int64_t id = 0;
    for (const StageRun& run : recording_.runs) {
      for (const auto& [operation, time] : run.work) {
        ++id;
        if (operation->is_comm() != comm) continue;
        const std::string args =
            comm ? fmt::format(R"("connection_id": {}, "data_type": "BFP16", "alg_type": "MESH-RING")", id)
                 : fmt::format(R"("Task Type": "{}", "Physic Stream Id": {}, "Task Id": {})",
                               operation->is_copy() ? "MEMCPY_ASYNC" : "AI_CORE", operation->stream(), id);
        event(ascend_name(*operation, id), operation->stream(), time, args);
      }
    }
  }

  void write_overlap_analysis() {
    begin_process("Overlap Analysis", 15, fmt::format("NPU {}", recording_.process.device));
    Nanos free_since = recording_.time.start;
    for (const StageRun& run : recording_.runs) {
      for (const auto& [operation, time] : run.work) {
        if (operation->is_comm()) event("Communication", 1, time);
        if (operation->is_copy() || operation->effect == Effect::Prefetch) continue;
        event("Free", 3, {free_since, time.start});
        free_since = time.end;
        if (operation->is_comm()) {
          event("Communication(Not Overlapped)", 2, time);
        } else {
          event("Computing", 0, time);
        }
      }
    }
    event("Free", 3, {free_since, recording_.time.end});
  }

  void write_ranges() {
    begin_process("python3", 6, "CPU");
    for (const Range& range : mstx_ranges(recording_)) {
      event(range.name, recording_.process.pid, range.time,
            R"("event_type": "start/end", "domain": "default")");
    }
  }

  void begin_process(std::string_view name, int sort_index, std::string_view label) {
    const std::string_view separator = pid_ == 0 ? "" : ", ";
    pid_ = (std::int64_t{recording_.process.pid} * 32 + sort_index) * 32 + recording_.process.device;
    file_.print(
        R"({0}{{"name": "process_name", "pid": {1}, "tid": 0, "args": {{"name": "{2}"}}, "ph": "M"}}, )"
        R"({{"name": "process_labels", "pid": {1}, "tid": 0, "args": {{"labels": "{3}"}}, "ph": "M"}})",
        separator, pid_, name, label);
  }

  void event(std::string_view name, int tid, Interval time, std::string_view args = "") {
    file_.print(
        R"(, {{"name": "{}", "pid": {}, "tid": {}, "ts": "{}", "dur": {}, "ph": "X", "args": {{{}}}}})", name,
        pid_, tid, micros(time.start), micros(time.length()), args);
  }

  TextFile file_;
  const Recording& recording_;
  std::int64_t pid_ = 0;
};

std::string profiler_info(const Recording& recording, bool text) {
  return fmt::format(R"({{
    "rlinsight_synthetic": true,
    "config": {{
        "common_config": {{"activities": ["ProfilerActivity.CPU", "ProfilerActivity.NPU"]}},
        "experimental_config": {{"_profiler_level": "Level1", "_export_type": ["{}"]}}
    }},
    "end_info": {{"collectionTimeEnd": {}}},
    "rank_id": {}
}}
)",
                     text ? "text" : "db", recording.time.end, recording.process.rank);
}

}  // namespace

std::string write_mstx_capture(const Job& job, const Recording& recording,
                               const std::filesystem::path& folder) {
  const Process& process = recording.process;
  const std::string name =
      fmt::format("{}{}_{}_{}_ascend_pt", process.replica ? replica_folder(*process.replica) : "train/",
                  process.host, process.pid, file_timestamp(recording.time.start));
  const bool text = job.options.text || process.replica.has_value();
  save(folder / name / fmt::format("profiler_info_{}.json", process.rank), profiler_info(recording, text));
  const std::string output = name + "/ASCEND_PROFILER_OUTPUT/";
  save(folder / output / "analyse.done", "");
  std::string file =
      output + (text ? "trace_view.json" : fmt::format("ascend_pytorch_profiler_{}.db", process.rank));
  if (text) {
    TraceView(folder / file, recording).write();
  } else {
    write_ascend_database(recording, folder / file);
  }
  return file;
}

}  // namespace rlinsight::demo
