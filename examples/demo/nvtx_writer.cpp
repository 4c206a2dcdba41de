// SQLite exports of Nsight Systems: one for the driver, and one per worker and step.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "database.h"
#include "simulator/events.h"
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
  globalTid INTEGER, endGlobalTid INTEGER, textId INTEGER, domainId INTEGER, binaryData BLOB);
CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES (domainId INTEGER, schemaId INTEGER, name TEXT, offset INTEGER);
INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (1, 1, 'NCCL communicator ID', NULL),
  (1, 1, 'Message size [bytes]', 8), (1, 2, 'NCCL communicator ID', NULL), (1, 2, 'Message size [bytes]', 8),
  (1, 2, 'Peer rank', 16);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER, end INTEGER, globalTid INTEGER, correlationId INTEGER,
  nameId INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER,
  streamId INTEGER, correlationId INTEGER, globalPid INTEGER, demangledName INTEGER, shortName INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER,
  streamId INTEGER, correlationId INTEGER, globalPid INTEGER, bytes INTEGER, copyKind INTEGER);
)";

constexpr int kPushPopEvent = 59;
constexpr int kStartEndEvent = 60;
constexpr int kDomainEvent = 75;
constexpr std::int64_t kNcclDomain = 1;

// "void flash::flash_fwd_kernel<...>(...)" is "flash_fwd_kernel".
std::string_view short_kernel_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.find_last_of(": ") + 1);
}

// NCCL runs an all-to-all, and torch a batch, as a group of sends and receives, which is not simulated.
std::string_view nccl_function(sim::Effect effect) {
  using enum sim::Effect;
  if (effect == AllReduce) return "ncclAllReduce";
  if (effect == AllGather) return "ncclAllGather";
  if (effect == ReduceScatter) return "ncclReduceScatter";
  if (effect == Send) return "ncclSend";
  return effect == Receive ? "ncclRecv" : "ncclGroupEnd";
}

// A header of four numbers, then the fields of schema 1 or, with a peer, 2.
std::string nccl_payload(const Profile& profile, const sim::Action& action) {
  const sim::Group group = profile.group_of(action);
  const sim::Elements elements = sim::elements_of(action, group);
  const bool has_peer = action.peer != sim::kNone;
  Random communicator(profile.options->seed, {profile.replica.value_or(-1), profile.layout.number_of(group)});
  std::vector<std::int64_t> numbers{kNcclDomain,
                                    has_peer ? 2 : 1,
                                    has_peer ? 24 : 16,
                                    32,
                                    static_cast<std::int64_t>(communicator.next()),
                                    std::min(elements.in, elements.out) * sim::kElementBytes};
  if (has_peer) numbers.push_back(group.place_of(action.peer));
  std::string bytes;
  for (const std::int64_t number : numbers) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      bytes.push_back(static_cast<char>(static_cast<std::uint64_t>(number) >> shift));
  }
  return bytes;
}

class NsightExport {
 public:
  // Each export counts from a zero of its own, a little before its first event.
  NsightExport(int pid, std::string_view host, Interval time)
      : zero_(time.start - 50 * kMillisecond),
        pid_(pid),
        global_pid_((std::int64_t{1} << 48) + (pid_ << 24)) {
    const Nanos since_boot = zero_ - sim::kJobStart + 86'400 * kSecond;
    const Nanos duration = time.end + 10 * kMillisecond - zero_;
    db_.insert("META_DATA_CAPTURE", {"RLINSIGHT_SYNTHETIC", "true"});
    db_.insert("META_DATA_EXPORT", {"EXPORT_SCHEMA_VERSION", "3.24.8"});
    db_.insert("TARGET_INFO_SYSTEM_ENV", {"Hostname", host});
    db_.insert("TARGET_INFO_SESSION_START_TIME", {zero_, since_boot});
    db_.insert("ANALYSIS_DETAILS", {std::int64_t{1} << 48, duration, since_boot, since_boot + duration});
    db_.insert("NVTX_EVENTS", {0, nullptr, kDomainEvent, "NCCL", global_pid_ + pid_, nullptr, nullptr,
                               kNcclDomain, nullptr});
  }

  void environment(std::string_view name, int value) {
    const std::string entry = fmt::format("{}=\"{}\"", name, value);
    db_.insert("META_DATA_CAPTURE", {"PROCESS_0:ENVIRONMENT_VARIABLE", entry});
  }

  // verl's ranges have registered names, and torch's have plain ones.
  void verl_range(std::string_view name, Interval time) {
    db_.insert("NVTX_EVENTS", {time.start - zero_, time.end - zero_, kStartEndEvent, nullptr,
                               global_pid_ + pid_, global_pid_ + pid_, db_.intern(name), 0, nullptr});
  }
  void torch_range(std::string_view name, Interval time) {
    db_.insert("NVTX_EVENTS", {time.start - zero_, time.end - zero_, kPushPopEvent, name, global_pid_ + pid_,
                               nullptr, nullptr, 0, nullptr});
  }

  // A trainer's operators are ranges, named as by torch's emit_nvtx. Python's functions are not recorded.
  void host_calls(const Profile& profile, const sim::Action& action, std::int64_t id) {
    using enum sim::HostEventKind;
    for (const auto& [kind, name, time, order] : sim::HostEvents(action)) {
      if (kind == Operator && action.operation->launches() && !profile.replica)
        torch_range(fmt::format("{}, op_id = {}, sizes = {}", name, id, sim::operands_of(action)), time);
      if (kind == Annotation) {
        torch_range(fmt::format("{}, op_id = {}", name, id), time);
        nccl_range(profile, action, {time.start + 1, action.launch.end + 1});
      }
      if (kind == Launch || kind == Runtime) {
        db_.insert("CUPTI_ACTIVITY_KIND_RUNTIME", {time.start - zero_, time.end - zero_, global_pid_ + pid_,
                                                   sim::launch_correlation(id) + order, db_.intern(name)});
      }
    }
  }

  void device_work(const sim::Action& action, std::int64_t id, int device) {
    const sim::Operation& operation = *action.operation;
    const Interval time = action.device.shifted(-zero_);
    const std::int64_t correlation = sim::launch_correlation(id);
    if (operation.is_copy()) {
      db_.insert("CUPTI_ACTIVITY_KIND_MEMCPY",
                 {time.start, time.end, device, 1, action.stream_number(), correlation, global_pid_,
                  action.size.bytes(), operation.effect == sim::Effect::CopyIn ? 1 : 2});
    } else {
      db_.insert("CUPTI_ACTIVITY_KIND_KERNEL",
                 {time.start, time.end, device, 1, action.stream_number(), correlation, global_pid_,
                  db_.intern(operation.cuda), db_.intern(short_kernel_name(operation.cuda))});
    }
  }

  void save_as(const std::filesystem::path& path) { db_.save_as(path); }

 private:
  void nccl_range(const Profile& profile, const sim::Action& action, Interval time) {
    const std::string_view name = nccl_function(action.operation->effect);
    const std::string payload = nccl_payload(profile, action);
    db_.insert("NVTX_EVENTS", {time.start - zero_, time.end - zero_, kPushPopEvent, nullptr,
                               global_pid_ + pid_, nullptr, db_.intern(name), kNcclDomain,
                               name == "ncclGroupEnd" ? Database::Value(nullptr) : Database::Blob{payload}});
  }

  Database db_{kNsightSchema, "StringIds"};
  Nanos zero_;
  std::int64_t pid_;
  std::int64_t global_pid_;
};

}  // namespace

std::string write_nvtx_capture(const Profile& profile, const std::filesystem::path& folder) {
  NsightExport file(profile.pid, profile.host, profile.time);
  file.environment("LOCAL_RANK", profile.device);
  file.environment("RANK", profile.rank);
  file.environment("WORLD_SIZE", profile.layout.ranks());
  if (profile.replica) file.torch_range("engine_step", profile.stages.front().time);
  profile.for_each_scope(sim::ScopeKind::Stage,
                         [&](const sim::Scope& scope) { file.verl_range(scope.name, scope.time); });
  profile.for_each_scope(sim::ScopeKind::Annotation,
                         [&](const sim::Scope& scope) { file.torch_range(scope.name, scope.time); });
  profile.for_each_action([&](const sim::Action& action, std::int64_t id) {
    if (!profile.options->device_only) file.host_calls(profile, action, id);
    if (action.operation->launches()) file.device_work(action, id, profile.device);
  });
  std::string name =
      fmt::format("{}worker_process_{}.{}.sqlite", profile.replica ? replica_folder(*profile.replica) : "",
                  profile.pid, profile.step);
  file.save_as(folder / name);
  return name;
}

std::string write_nvtx_driver(const std::vector<Timer>& timers, const std::filesystem::path& folder) {
  constexpr int kDriverPid = 40'000;
  Extent extent;
  for (const Timer& timer : timers) extent.add(timer.time);
  NsightExport file(kDriverPid, "node0", extent.interval());
  for (const Timer& timer : timers) file.verl_range(timer.name, timer.time);
  std::string name = fmt::format("worker_process_{}.sqlite", kDriverPid);
  file.save_as(folder / name);
  return name;
}

}  // namespace rlinsight::demo
