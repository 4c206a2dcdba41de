// ascend_pytorch_profiler_N.db, as verl exports it.
#include "ascend_events.h"
#include "database.h"
#include "simulator/events.h"

namespace rlinsight::demo {
namespace {

constexpr const char* kAscendSchema = R"(
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE META_DATA (name TEXT, value TEXT);
CREATE TABLE SESSION_TIME_INFO (startTimeNs INTEGER, endTimeNs INTEGER);
CREATE TABLE HOST_INFO (hostUid TEXT, hostName TEXT);
CREATE TABLE RANK_DEVICE_MAP (rankId INTEGER, deviceId INTEGER);
CREATE TABLE ENUM_HCCL_DATA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE TASK (startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER,
  globalTaskId INTEGER, globalPid INTEGER, taskType INTEGER, streamId INTEGER, taskId INTEGER);
CREATE TABLE COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, opType INTEGER,
  inputDataTypes INTEGER, inputShapes INTEGER);
CREATE TABLE COMMUNICATION_OP (opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER,
  groupName INTEGER, opId INTEGER PRIMARY KEY, dataType INTEGER, count INTEGER, opType INTEGER, deviceId INTEGER,
  rankSize INTEGER);
CREATE TABLE MSTX_EVENTS (startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER, category INTEGER,
  message INTEGER, globalTid INTEGER, endGlobalTid INTEGER, domainId INTEGER, connectionId INTEGER);
CREATE TABLE PYTORCH_API (startNs TEXT, endNs TEXT, globalTid INTEGER, connectionId INTEGER, name INTEGER,
  inputDtypes INTEGER, inputShapes INTEGER, type INTEGER);
CREATE TABLE CONNECTION_IDS (id INTEGER, connectionId INTEGER);
CREATE TABLE CANN_API (startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER, connectionId INTEGER,
  name INTEGER);
)";

class AscendDatabase {
 public:
  explicit AscendDatabase(const Profile& profile) : profile_(profile) {
    db_.insert("META_DATA", {"SCHEMA_VERSION", "1.1.0"});
    db_.insert("META_DATA", {"parallel_group_info", parallel_group_info(profile)});
    db_.insert("SESSION_TIME_INFO", {profile.time.start, profile.time.end});
    db_.insert("HOST_INFO", {profile.host, profile.host});
    db_.insert("RANK_DEVICE_MAP", {profile.rank, profile.device});
    db_.insert("ENUM_HCCL_DATA_TYPE", {kBfloat16, "BFP16"});
  }

  void range(const sim::Scope& scope) {
    constexpr int kStartEndRange = 2;
    const std::int64_t thread = global_thread(profile_.pid);
    db_.insert("MSTX_EVENTS", {scope.time.start, scope.time.end, kStartEndRange, ++ranges_, nullptr,
                               db_.intern(scope.name), thread, thread, db_.intern("default"), nullptr});
  }

  void task(const sim::Action& action, std::int64_t id) {
    const sim::Operation& operation = *action.operation;
    const auto [start, end] = action.device;
    const std::int64_t connection = sim::launch_correlation(id);
    const std::string_view engine = operation.is_comm() ? "NOTIFY_WAIT" : "KERNEL_AICORE";
    const std::int64_t type = db_.intern(operation.is_copy() ? "MEMCPY_ASYNC" : engine);
    db_.insert("TASK",
               {start, end, profile_.device, connection, id, profile_.pid, type, action.stream_number(), id});
    const std::int64_t name = db_.intern(operation.ascend);
    if (operation.is_comm()) {
      const HcclOp op = hccl_.next(profile_, action);
      db_.insert("COMMUNICATION_OP", {db_.intern(op.name), start, end, connection, db_.intern(op.group), id,
                                      kBfloat16, op.count, name, profile_.device, op.group_size});
    } else if (operation.is_compute()) {
      const AscendOperands inputs = ascend_operands(action, "DT_BF16");
      db_.insert("COMPUTE_TASK_INFO",
                 {name, id, type, name, db_.intern(inputs.types), db_.intern('"' + inputs.dims + '"')});
    }
  }

  // `operands` are for an operator.
  void call(const AscendCall& call, const AscendOperands& operands = {}) {
    using enum AscendCallKind;
    enum CallType : std::uint16_t {
      OfNode = 10'000,
      OfAcl = 20'000,
      OfOperator = 50'001,
      OfQueue = 50'002,
      OfPython = 50'003
    };
    const auto [start, end] = call.time;
    const std::int64_t thread = global_thread(call.thread);
    const std::int64_t name = db_.intern(call.name);
    if (call.kind == Node || call.kind == Acl) {
      db_.insert("CANN_API", {start, end, call.kind == Node ? OfNode : OfAcl, thread, call.connection, name});
    } else if (call.kind == Operator) {
      db_.insert("PYTORCH_API", {start, end, thread, nullptr, name, db_.intern(operands.types),
                                 db_.intern(operands.dims), OfOperator});
    } else if (call.kind == Python) {
      db_.insert("PYTORCH_API", {start, end, thread, nullptr, name, nullptr, nullptr, OfPython});
    } else {
      db_.insert("CONNECTION_IDS", {++queue_calls_, call.connection});
      db_.insert("PYTORCH_API", {start, end, thread, queue_calls_, name, nullptr, nullptr, OfQueue});
    }
  }

  void save_as(const std::filesystem::path& path) { db_.save_as(path); }

 private:
  static constexpr int kBfloat16 = 11;
  [[nodiscard]] std::int64_t global_thread(int thread) const {
    return (std::int64_t{profile_.pid} << 32) + thread;
  }

  const Profile& profile_;
  Database db_{kAscendSchema, "STRING_IDS"};
  HcclCounter hccl_;
  std::int64_t ranges_ = 0;
  std::int64_t queue_calls_ = 0;
};

}  // namespace

void write_ascend_database(const Profile& profile, const std::filesystem::path& path) {
  AscendDatabase file(profile);
  const bool with_host = !profile.options->device_only;
  // verl marks only whole stages.
  profile.for_each_scope(sim::ScopeKind::Stage, [&](const sim::Scope& scope) { file.range(scope); });
  profile.for_each_scope(sim::ScopeKind::Function, [&](const sim::Scope& scope) {
    if (with_host) file.call({AscendCallKind::Python, scope.name, scope.time, profile.pid});
  });
  profile.for_each_action([&](const sim::Action& action, std::int64_t id) {
    if (action.operation->launches()) file.task(action, id);
    if (!with_host) return;
    const AscendOperands operands = ascend_operands(action, "c10::BFloat16");
    for (const AscendCall& call : ascend_calls(profile, action, id)) file.call(call, operands);
  });
  file.save_as(path);
}

}  // namespace rlinsight::demo
