#include <new>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/capture_names.h"

namespace rlinsight {
namespace device_memory {
namespace {

template <typename Read>
MemoryTrace read_or_explain(const std::string& file, std::string_view format, const Problem& failure,
                            const Read& read) {
  try {
    Recorder recorder(file, std::string(format));
    read(recorder);
    return recorder.finish();
  } catch (const std::bad_alloc&) {
    return {.file = file, .diagnostics = {problems::out_of_memory(file)}};
  } catch (const std::runtime_error& error) {
    return {.file = file, .diagnostics = {diagnose(failure, file, error)}};
  }
}

void describe_ascend(const InputFile& file, const StageTable& stages, Recorder& recorder) {
  const AscendFolderInfo info = ascend_origin(file);
  recorder.trace().stages.origin = info.origin;
  recorder.trace().stages.role = role_in_names(ascend_capture_of(file.path), info.role, stages);
  recorder.add(info.diagnostics);
}

MemoryTrace from_tables(const InputFile& file, const MemorySource& source, const StageTable& stages,
                        const Trace* parsed) {
  return read_or_explain(file.relative, "ascend_csv", problems::kUnreadable, [&](Recorder& recorder) {
    describe_ascend(file, stages, recorder);
    read_ascend_tables(source, recorder);
    if (!source.ascend_trace) return;
    const std::string& name = source.ascend_trace->relative;
    if (parsed != nullptr) return add_ascend_calls(*parsed, name, stages, recorder);
    try {
      add_ascend_calls(read_operator_stacks(*source.ascend_trace, stages), name, stages, recorder);
    } catch (const Error& error) {
      recorder.add(diagnose(problems::kUnreadable, name, error));
    }
  });
}

MemoryTrace from_database(const InputFile& file, const StageTable& stages) {
  return read_or_explain(file.relative, "ascend_db", problems::kUnreadable, [&](Recorder& recorder) {
    describe_ascend(file, stages, recorder);
    read_ascend_memory_database(file, stages, recorder);
  });
}

// The database is preferred, because the CSV files may have been rounded by a spreadsheet.
MemoryTrace from_ascend(const MemorySource& source, const StageTable& stages, const Trace* parsed) {
  const std::optional<InputFile>& table = source.operator_table ? source.operator_table : source.record_table;
  MemoryTrace first = source.ascend_database ? from_database(*source.ascend_database, stages) : MemoryTrace{};
  if (!table || (!first.devices.empty() && !any_loss(first.diagnostics))) return first;
  MemoryTrace second = from_tables(*table, source, stages, parsed);
  if (!any_loss(first.diagnostics)) return second;
  if (!any_loss(second.diagnostics)) {
    second.diagnostics.push_back(diagnose(problems::kOtherExportUsed, first.file,
                                          "it is damaged, so the same capture was read from " + second.file));
    return second;
  }
  if (second.devices.empty()) std::swap(first, second);
  second.diagnostics.insert(second.diagnostics.end(), first.diagnostics.begin(), first.diagnostics.end());
  return second;
}

// verl names the folder of several steps "steps1-2". The snapshot is taken after the last.
std::optional<std::int64_t> last_step_of_folder(std::string_view folder) {
  const std::size_t dash = folder.find('-');
  if (!folder.starts_with("steps") || dash == std::string_view::npos) return std::nullopt;
  return parse_integer(folder.substr(dash + 1));
}

// "oom_20260101-120000-000000", where verl dumps a snapshot when a request is refused.
bool is_refusal_folder(std::string_view folder) {
  return folder.starts_with("oom_") && folder.find_first_not_of("0123456789-", 4) == std::string_view::npos;
}

MemoryTrace from_snapshot(const InputFile& file, const std::vector<HistoryEnd>& earlier_ends,
                          const StageTable& stages) {
  return read_or_explain(file.relative, "snapshot", problems::kBadSnapshot, [&](Recorder& recorder) {
    Trace& own = recorder.trace().stages;
    own.origin = origin_in_names(file.path, file.relative);
    std::filesystem::path folder = file.path.parent_path();
    const std::string folder_name = folder.filename();
    const auto last_step = last_step_of_folder(folder_name);
    if (!own.origin.step) own.origin.step = last_step;
    if (last_step || is_refusal_folder(folder_name)) folder = folder.parent_path();
    // verl's name for the file, "torch_memory_...", is no role.
    own.role = role_in_names(folder / "snapshot", {}, stages);
    read_snapshot(file, earlier_ends, stages, recorder);
  });
}

}  // namespace
}  // namespace device_memory

MemoryTrace read_memory(const MemorySource& source, const StageTable& stages, const Trace* parsed) {
  using namespace device_memory;
  return source.snapshot ? from_snapshot(*source.snapshot, source.earlier_ends, stages)
                         : from_ascend(source, stages, parsed);
}

MemoryTrace memory_of_trace(const Trace& trace, const std::string& file, std::string_view format,
                            const StageTable& stages) {
  using namespace device_memory;
  return read_or_explain(file, format, problems::kUnreadable,
                         [&](Recorder& recorder) { replay_allocator(trace, stages, recorder); });
}

}  // namespace rlinsight
