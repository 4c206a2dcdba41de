#include "format.h"

#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/trace/capture_names.h"
#include "rlinsight/trace/sniffing.h"

namespace rlinsight {
namespace {

// Nsight's tables are called StringIds, ThreadNames, NVTX_EVENTS and the like.
bool starts_nsight_row(std::string_view head) {
  const auto table = find_member(head.substr(0, head.find('\n', head.find('{'))), "\"table\"");
  if (first_character(head) != '{' || !table || !table->is_string) return false;
  const std::string_view name = table->raw;
  const bool capitals =
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == std::string_view::npos;
  return (capitals && name.size() > 5) || name == "StringIds" || name == "ThreadNames" ||
         name == "ProcessStreams";
}

bool is_nsight_export(const InputFile& file, std::string_view head) {
  if (is_database(head))
    return has_any_table(file, head, {"StringIds", "NVTX_EVENTS", "CUPTI_ACTIVITY_KIND_KERNEL"});
  return starts_nsight_row(head);
}

bool has_nsight_name(std::string_view file_name) {
  return (file_name.ends_with(".sqlite") || file_name.ends_with(".jsonl")) &&
         (contains(file_name, "worker_process_") ||
          (file_name.starts_with("report") && file_name.ends_with("e")));
}

// What `nsys export --type json` writes: a list of strings, then one event per line.
bool is_legacy_nsight_json(std::string_view name, std::string_view head) {
  return head.starts_with("{\"data\":[") &&
         (contains(name, "worker_process_") || contains(head, "\n{\"Type\":"));
}

std::optional<std::string> how_to_export_nsight(const InputFile& file, std::string_view head) {
  const std::string name = file.path.filename();
  if (const std::string plain = plain_file_name(name);
      plain.ends_with(".nsys-rep") || plain.ends_with(".qdrep"))
    return "only Nsight can read this report. Export it first, in its folder: nsys export -t sqlite " +
           shell_word(name);
  if (!is_legacy_nsight_json(name, head)) return std::nullopt;
  return "this is Nsight's deprecated JSON export. Export the report again with: nsys export -t sqlite "
         "FILE.nsys-rep";
}

}  // namespace

TraceFormat nsight_format() {
  return {.name = "nvtx",
          .reads = "Nsight Systems exports (.sqlite or .jsonl)",
          .endings = {".jsonl", ".sqlite", ".sqlite3", ".nsys-rep", ".qdrep"},
          .distinctive_ending = ".sqlite",
          .lesser_ending = ".jsonl",  // the SQLite export has more
          .recognises = is_nsight_export,
          .expects = has_nsight_name,
          .how_to_export = how_to_export_nsight,
          .parse = parse_nsight,
          .has_step_ranges = true,
          .how_to_record_shapes = "run the job under torch.autograd.profiler.emit_nvtx(record_shapes=True)"};
}

}  // namespace rlinsight
