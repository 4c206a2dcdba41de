// The call stacks and stage ranges of trace_view.json, in one pass.
#include "../trace_builder.h"
#include "readers.h"
#include "rlinsight/base/text.h"

namespace rlinsight::device_memory {
namespace {

// Turns the text of a stack, with its innermost frame first, into a node. Calls repeat few distinct texts.
class StackTexts {
 public:
  explicit StackTexts(Recorder& recorder) : recorder_(recorder) {}

  std::uint32_t node_of(std::string_view escaped) {
    const NameId id = texts_.intern(escaped);
    if (id < nodes_.size()) return nodes_[id];
    const std::string text = decode_json_string(escaped);
    std::vector<std::string_view> frames = split(text, ';');
    std::ranges::reverse(frames);
    std::uint32_t node = 0;
    for (const std::string_view frame : frames) {
      if (!trimmed(frame).empty()) node = recorder_.call(node, recorder_.intern(trimmed(frame)));
    }
    return nodes_.emplace_back(node);
  }

 private:
  Recorder& recorder_;
  NamePool texts_;
  std::vector<std::uint32_t> nodes_;
};

// An MSTX range on the host. Its copy on the device has a stream.
bool is_host_range(const TraceEvent& event) {
  const bool by_category =
      event.category == "mstx" || event.category == "MsTx" || event.category == "msprof_tx";
  const bool is_range = by_category || (event.category.empty() && contains(event.args, "event_type"));
  return is_range && !contains(event.args, "Physic Stream Id") && !contains(event.args, "\"marker");
}

}  // namespace

void read_ascend_calls(const InputFile& trace, const StageTable& stages, Recorder& recorder) {
  std::unordered_map<std::string_view, NameId> allocating;
  NameId last_op = 0;
  for (const auto& [number, memory] : recorder.devices()) {
    for (const Allocation& block : memory.allocations) last_op = std::max(last_op, block.op);
  }
  for (NameId op = 1; op <= last_op; ++op) allocating.emplace(recorder.name(op), op);

  std::vector<CallIndex> calls(last_op + 1);
  StackTexts stacks(recorder);
  TraceReader reader(trace.path, [](std::string_view, const JsonValue&) {});
  for (TraceEvent event; reader.next(event);) {
    if (event.phase != 'X' || !event.start || !event.duration) continue;
    const Interval time{*event.start, *event.start + *event.duration};
    if (event.category == "cpu_op") {
      const auto op = allocating.find(event.name);
      const auto stack = op == allocating.end() ? std::nullopt : find_member(event.args, "\"Call stack\"");
      if (stack) calls[op->second].add(time, stacks.node_of(stack->raw));
    } else if (is_host_range(event) && stages.is_known(event.name)) {
      recorder.add_stage(event.name, time, id_number(event.tid));
    }
  }
  recorder.add(reader.diagnostics(trace.relative));
  attach_stacks(calls, recorder);
}

}  // namespace rlinsight::device_memory
