// SQLite exports of Nsight Systems: one for the driver, and one per worker and step.
#include <fmt/format.h>

#include "database.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

constexpr const char* kNsightSchema = R"(
CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE META_DATA_CAPTURE (name TEXT NOT NULL, value TEXT);
CREATE TABLE META_DATA_EXPORT (name TEXT NOT NULL, value TEXT);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs INTEGER, systemClockNs INTEGER);
CREATE TABLE ANALYSIS_DETAILS (globalVid INTEGER, duration INTEGER, startTime INTEGER, stopTime INTEGER);
CREATE TABLE NVTX_EVENTS (start INTEGER NOT NULL, end INTEGER, eventType INTEGER NOT NULL, text TEXT,
  globalTid INTEGER, endGlobalTid INTEGER, textId INTEGER, domainId INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER,
  streamId INTEGER, correlationId INTEGER, globalPid INTEGER, demangledName INTEGER, shortName INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER,
  streamId INTEGER, correlationId INTEGER, globalPid INTEGER, bytes INTEGER, copyKind INTEGER);
)";

constexpr int kPushPopEvent = 59;
constexpr int kStartEndEvent = 60;

// "void flash::flash_fwd_kernel<...>(...)" is "flash_fwd_kernel".
std::string_view short_kernel_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.find_last_of(": ") + 1);
}

class NsightExport {
 public:
  // Each export counts from a zero of its own, a little before its first event.
  NsightExport(int pid, std::string_view host, Interval time)
      : zero_(time.start - 50 * kMillisecond),
        pid_(pid),
        global_pid_((std::int64_t{1} << 48) + (pid_ << 24)) {
    const Nanos since_boot = zero_ - kJobStart + 86'400 * kSecond;
    const Nanos duration = time.end + 10 * kMillisecond - zero_;
    db_.insert("META_DATA_CAPTURE", {"RLINSIGHT_SYNTHETIC", "true"});
    db_.insert("META_DATA_EXPORT", {"EXPORT_SCHEMA_VERSION", "3.24.8"});
    db_.insert("TARGET_INFO_SYSTEM_ENV", {"Hostname", host});
    db_.insert("TARGET_INFO_SESSION_START_TIME", {zero_, since_boot});
    db_.insert("ANALYSIS_DETAILS", {std::int64_t{1} << 48, duration, since_boot, since_boot + duration});
  }

  void environment(std::string_view name, int value) {
    const std::string entry = fmt::format("{}=\"{}\"", name, value);
    db_.insert("META_DATA_CAPTURE", {"PROCESS_0:ENVIRONMENT_VARIABLE", entry});
  }

  // verl's ranges have registered names, and torch's have plain ones.
  void verl_range(std::string_view name, Interval time) {
    db_.insert("NVTX_EVENTS", {time.start - zero_, time.end - zero_, kStartEndEvent, nullptr,
                               global_pid_ + pid_, global_pid_ + pid_, db_.intern(name), 0});
  }
  void torch_range(std::string_view name, Interval time) {
    db_.insert("NVTX_EVENTS", {time.start - zero_, time.end - zero_, kPushPopEvent, name, global_pid_ + pid_,
                               nullptr, nullptr, 0});
  }

  void device_work(const Work& work, int device) {
    const Operation& operation = *work.operation;
    const Interval time{work.time.start - zero_, work.time.end - zero_};
    ++correlation_;
    if (operation.is_copy()) {
      db_.insert("CUPTI_ACTIVITY_KIND_MEMCPY",
                 {time.start, time.end, device, 1, operation.stream(), correlation_, global_pid_,
                  time.length() * 24, operation.effect == Effect::CopyIn ? 1 : 2});
    } else {
      db_.insert("CUPTI_ACTIVITY_KIND_KERNEL",
                 {time.start, time.end, device, 1, operation.stream(), correlation_, global_pid_,
                  db_.intern(operation.cuda), db_.intern(short_kernel_name(operation.cuda))});
    }
  }

  void save_as(const std::filesystem::path& path) { db_.save_as(path); }

 private:
  Database db_{kNsightSchema, "StringIds"};
  Nanos zero_;
  std::int64_t pid_;
  std::int64_t global_pid_;
  std::int64_t correlation_ = 0;
};

}  // namespace

std::string write_nvtx_capture(const Job& /*job*/, const Recording& recording,
                               const std::filesystem::path& folder) {
  const Process& process = recording.process;
  NsightExport file(process.pid, process.host, recording.time);
  file.environment("LOCAL_RANK", process.device);
  file.environment("RANK", process.rank);
  file.environment("WORLD_SIZE", process.world_size);
  for (const StageRun& run : recording.runs) {
    // vLLM knows nothing of verl's stages.
    if (process.replica) {
      file.torch_range("engine_step", run.time);
    } else {
      file.verl_range(run.stage, run.time);
    }
    for (const Range& section : run.sections) file.torch_range(section.name, section.time);
    for (const Work& work : run.work) file.device_work(work, process.device);
  }
  std::string name =
      fmt::format("{}worker_process_{}.{}.sqlite", process.replica ? replica_folder(*process.replica) : "",
                  process.pid, process.step);
  file.save_as(folder / name);
  return name;
}

std::string write_nvtx_driver(const Job& job, const std::filesystem::path& folder) {
  constexpr int kDriverPid = 40'000;
  NsightExport file(kDriverPid, "node0", {kJobStart, job.steps.back().driver.front().time.end});
  for (const StepPlan& step : job.steps) {
    for (const Range& timer : step.driver) file.verl_range(timer.name, timer.time);
  }
  std::string name = fmt::format("worker_process_{}.sqlite", kDriverPid);
  file.save_as(folder / name);
  return name;
}

}  // namespace rlinsight::demo
