#include "format.h"

#include <fmt/format.h>

#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"
#include "rlinsight/trace/ascend_folder.h"
#include "rlinsight/trace/sniffing.h"

namespace rlinsight {
namespace {

bool is_ascend_export(const InputFile& file, std::string_view head) {
  if (is_database(head)) return has_any_table(file, head, {"STRING_IDS", "OVERLAP_ANALYSIS", "MSTX_EVENTS"});
  if (has_ascend_name(file.path.filename().native()))
    return first_character(head) == '[' || contains(head, "\"ph\"");
  // Only Ascend writes times as strings.
  return starts_event_array(head) && (contains(head, R"("ts": ")") || contains(head, R"("ts":")") ||
                                      contains(head, "\"Overlap Analysis\""));
}

std::optional<std::int64_t> rank_of_ascend_folder(const InputFile& file) {
  return read_ascend_folder(ascend_capture_of(file.path), file.relative).origin.rank;
}

TraceFormat::BareFolder explain_unanalysed(const InputFile& folder) {
  const std::string command = fmt::format(
      "python -c 'import sys; from torch_npu.profiler.profiler import analyse; analyse(sys.argv[1])' {}",
      shell_word(folder.path.filename()));
  std::error_code absent;
  const bool has_output = std::filesystem::exists(folder.path / "ASCEND_PROFILER_OUTPUT", absent);
  const char* const cause = has_output ? "its analysis left neither trace_view.json nor a database"
                                       : "torch_npu has not analysed this capture";
  return {fmt::format("{}. On a machine with CANN, go to the folder that holds it, run: {} and try again",
                      cause, command),
          read_ascend_folder(folder.path, folder.relative).origin.rank};
}

}  // namespace

TraceFormat ascend_format() {
  return {.name = "mstx",
          .reads = "Ascend profiles (trace_view.json or ascend_pytorch_profiler*.db)",
          .endings = {".json", ".db"},
          .lesser_ending = ".db",  // the vendor's analysis in trace_view.json is exact
          .recognises = is_ascend_export,
          .expects = has_ascend_name,
          .named_rank = rank_of_ascend_folder,
          .folder_ending = "_ascend_pt",
          .capture_of = ascend_capture_of,
          .explain_bare_folder = explain_unanalysed,
          .parse = parse_ascend,
          .device_check = "npu-smi info",
          .link_check = "HCCL Test, and check their ports with hccn_tool",
          .verl_tool = "npu"};
}

}  // namespace rlinsight
