// The call stacks and stage ranges of trace_view.json, for the blocks of the tables beside it.
#include <algorithm>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::device_memory {
namespace {

// `text` has its innermost frame first.
std::uint32_t stack_node(std::string_view text, Recorder& recorder) {
  std::vector<std::string_view> frames = split(text, ';');
  std::ranges::reverse(frames);
  std::uint32_t node = 0;
  for (const std::string_view frame : frames) {
    if (!trimmed(frame).empty()) node = recorder.call(node, recorder.intern(trimmed(frame)));
  }
  return node;
}

// The memory view reports damage to the trace's text, but not what concerns its device work.
bool is_about_parsing(const Diagnostic& one) {
  return one.severity == Severity::Loss || one.code == problems::kRepairedJson.code ||
         one.code == problems::kUnclosedFile.code;
}

}  // namespace

void add_ascend_calls(const Trace& trace, const std::string& file, const StageTable& stages,
                      Recorder& recorder) {
  std::unordered_map<std::string_view, NameId> allocating;
  NameId last_op = 0;
  for (const auto& [number, memory] : recorder.devices()) {
    for (const Allocation& block : memory.allocations) last_op = std::max(last_op, block.op);
  }
  for (NameId op = 1; op <= last_op; ++op) allocating.emplace(recorder.name(op), op);

  std::vector<CallIndex> calls(last_op + 1);
  std::unordered_map<NameId, std::uint32_t> nodes;  // by the stack's text, of which there are few
  for (const OperatorStack& call : trace.operator_stacks) {
    const auto op = allocating.find(trace.names[call.op]);
    if (op == allocating.end()) continue;
    const auto [node, is_new] = nodes.try_emplace(call.stack);
    if (is_new) node->second = stack_node(trace.names[call.stack], recorder);
    calls[op->second].add(call.time, node->second);
  }
  attach_stacks(calls, recorder);
  recorder.add_stages(trace, stages);
  for (const Diagnostic& one : trace.diagnostics) {
    if (one.file == file && is_about_parsing(one)) recorder.add(one);
  }
}

}  // namespace rlinsight::device_memory
