// trace_view.json, as vllm-ascend exports it.
#include "ascend_events.h"
#include "files.h"
#include "simulator/events.h"

namespace rlinsight::demo {
namespace {

class TraceView {
 public:
  TraceView(const std::filesystem::path& path, const Profile& profile) : file_(path), profile_(profile) {}

  void write() {
    file_.print("[");
    begin_process("python3", 6, "CPU");
    write_ranges();
    if (!profile_.options->device_only) {
      write_framework_calls();
      write_cann_calls();
    }
    write_tasks();
    write_collectives();
    write_overlap_analysis();
    file_.print("]");
    file_.close();
  }

 private:
  void write_ranges() {
    profile_.for_each_scope(sim::ScopeKind::Stage, [&](const sim::Scope& scope) {
      event(scope.name, profile_.pid, scope.time, R"("event_type": "start/end", "domain": "default")");
    });
  }

  void write_framework_calls() {
    using enum AscendCallKind;
    profile_.for_each_scope(sim::ScopeKind::Function, [&](const sim::Scope& scope) {
      event(scope.name, profile_.pid, scope.time, "", "python_function");
    });
    profile_.for_each_action([&](const sim::Action& action, std::int64_t id) {
      for (const auto& [kind, name, time, thread, connection] : ascend_calls(profile_, action, id)) {
        if (kind == Python) event(name, thread, time, "", "python_function");
        if (kind == Enqueue || kind == Dequeue)
          event(name, thread, time, fmt::format(R"("correlation_id": {})", connection),
                kind == Enqueue ? "enqueue" : "dequeue");
        if (kind != Operator) continue;
        const AscendOperands inputs = ascend_operands(action, "c10::BFloat16");
        event(name, thread, time,
              fmt::format(R"("Input Dims": "{}", "Input type": "{}")", inputs.dims, inputs.types), "cpu_op");
      }
    });
  }

  void write_cann_calls() {
    begin_process("CANN", 7, "CPU");
    profile_.for_each_action([&](const sim::Action& action, std::int64_t id) {
      for (const auto& [kind, name, time, thread, connection] : ascend_calls(profile_, action, id)) {
        if (kind != AscendCallKind::Node && kind != AscendCallKind::Acl) continue;
        event((kind == AscendCallKind::Node ? "Node@" : "AscendCL@") + name, thread, time,
              fmt::format(R"("Thread Id": {}, "connection_id": {})", thread, connection));
      }
    });
  }

  void write_tasks() {
    begin_device_process("Ascend Hardware", 13);
    profile_.for_each_action([&](const sim::Action& action, std::int64_t id) {
      const sim::Operation& operation = *action.operation;
      if (!operation.is_compute() && !operation.is_copy()) return;
      event(operation.ascend, action.stream_number(), action.device,
            fmt::format(R"("Task Type": "{}", "Physic Stream Id": {}, "Task Id": {}, "connection_id": {})",
                        operation.is_copy() ? "MEMCPY_ASYNC" : "AI_CORE", action.stream_number(), id,
                        sim::launch_correlation(id)));
    });
  }

  // Each group has a lane.
  void write_collectives() {
    begin_device_process("Communication", 14);
    for (const sim::Group& group : profile_.layout.groups_of(profile_.rank)) {
      file_.print(
          R"(, {{"name": "thread_name", "pid": {}, "tid": {}, "args": {{"name": "Group {} Communication"}}, "ph": "M"}})",
          pid_, static_cast<int>(group.role), hccl_group_name(profile_, group));
    }
    HcclCounter hccl;
    profile_.for_each_action([&](const sim::Action& action, std::int64_t id) {
      if (!action.operation->is_comm()) return;
      const HcclOp op = hccl.next(profile_, action);
      event(
          op.name, static_cast<int>(action.role), action.device,
          fmt::format(
              R"("connection_id": {}, "data_type": "BFP16", "alg_type": "MESH-RING", "count": {}, "rank_size": {})",
              sim::launch_correlation(id), op.count, op.group_size));
    });
  }

  void write_overlap_analysis() {
    begin_device_process("Overlap Analysis", 15);
    Nanos free_since = profile_.time.start;
    for (const StagePart& stage : profile_.stages) {
      for (const auto& [time, computes, communicates] : stretches_of(*stage.program)) {
        if (free_since < time.start) event("Free", 3, {free_since, time.start});
        free_since = time.end;
        if (communicates) event("Communication", 1, time);
        event(computes ? "Computing" : "Communication(Not Overlapped)", computes ? 0 : 2, time);
      }
    }
    event("Free", 3, {free_since, profile_.time.end});
  }

  void begin_device_process(std::string_view name, int sort_index) {
    begin_process(name, sort_index, fmt::format("NPU {}", profile_.device));
  }

  void begin_process(std::string_view name, int sort_index, std::string_view label) {
    const std::string_view separator = pid_ == 0 ? "" : ", ";
    pid_ = (std::int64_t{profile_.pid} * 32 + sort_index) * 32 + profile_.device;
    file_.print(
        R"({0}{{"name": "process_name", "pid": {1}, "tid": 0, "args": {{"name": "{2}"}}, "ph": "M"}}, )"
        R"({{"name": "process_labels", "pid": {1}, "tid": 0, "args": {{"labels": "{3}"}}, "ph": "M"}})",
        separator, pid_, name, label);
  }

  void event(std::string_view name, int tid, Interval time, std::string_view args = "",
             std::string_view category = "") {
    file_.print(R"(, {{"name": "{}", "pid": {}, "tid": {}, "ts": "{}", "dur": {}, "ph": "X", )", name, pid_,
                tid, micros(time.start), micros(time.length()));
    if (!category.empty()) file_.print(R"("cat": "{}", )", category);
    file_.print(R"("args": {{{}}}}})", args);
  }

  TextFile file_;
  const Profile& profile_;
  std::int64_t pid_ = 0;
};

}  // namespace

void write_trace_view(const Profile& profile, const std::filesystem::path& path) {
  TraceView(path, profile).write();
}

}  // namespace rlinsight::demo
