#include "format.h"

#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/trace/capture_names.h"
#include "rlinsight/trace/sniffing.h"

namespace rlinsight {
namespace {

bool is_torch_trace(const InputFile& /*file*/, std::string_view head) {
  if (starts_event_array(head)) return true;
  if (first_character(head) != '{') return false;
  return contains(head, "\"traceEvents\"") ||
         (contains(head, "\"schemaVersion\"") &&
          (contains(head, "\"deviceProperties\"") || contains(head, "\"distributedInfo\"")));
}

bool has_torch_name(std::string_view file_name) {
  if (file_name.ends_with(".tmp")) file_name.remove_suffix(4);
  return file_name.ends_with(".json") &&
         (file_name.ends_with(".trace.json") || file_name == "trace.json" || is_verl_name(file_name) ||
          file_name.starts_with("rollout-replica"));
}

// A quarter of a year.
constexpr Nanos kKinetoPeriod = 7'889'238 * kSecond;

}  // namespace

TraceFormat torch_format() {
  return {.name = "torch",
          .reads = "PyTorch Profiler traces (.json or .json.gz)",
          // The second is Kineto's name for a trace that it is still writing, and so for one whose job was
          // killed.
          .endings = {".json", ".json.tmp"},
          .distinctive_ending = ".json.gz",
          .recognises = is_torch_trace,
          .expects = has_torch_name,
          .trusts_names = true,
          .parse = parse_torch,
          .base_period = kKinetoPeriod,
          .records_allocator = true,
          .verl_tool = "torch"};
}

}  // namespace rlinsight
