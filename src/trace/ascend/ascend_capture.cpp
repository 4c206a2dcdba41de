// The folder that torch_npu writes for one capture.
#include <algorithm>
#include <map>

#include "ascend.h"
#include "ascend_collectives.h"
#include "format.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/trace/capture_names.h"

namespace rlinsight {
namespace {

// Calls visit(key, value) for a small JSON file's top-level members. False if the file cannot be read.
template <typename Visit>
bool read_side_file(const std::filesystem::path& path, const Visit& visit) {
  try {
    const std::string text = read_head(path, kMaxRecordBytes);
    return JsonScanner(std::string_view(text).substr(std::min(text.find('{'), text.size()))).members(visit);
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::int64_t> valid_rank(std::string_view text) {
  const auto rank = parse_integer(text);
  return rank && *rank >= 0 ? rank : std::nullopt;
}

// The N of "profiler_info_N.json" or "ascend_pytorch_profiler_N.db".
std::optional<std::int64_t> rank_suffix(const std::filesystem::path& file) {
  const std::string stem = std::filesystem::path(plain_file_name(file.native())).stem();
  return valid_rank(std::string_view(stem).substr(stem.rfind('_') + 1));
}

std::optional<std::filesystem::path> find_profiler_info(const std::filesystem::path& folder) {
  std::optional<std::filesystem::path> found;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string name = plain_file_name(entry->path().native());
    const bool matches = name.starts_with("profiler_info") && name.ends_with(".json");
    if (matches && (!found || entry->path() > *found)) found = entry->path();
  }
  return found;
}

// "<host or worker>_<pid>_<17 digits>_ascend_pt"; the first part may hold underscores.
void read_folder_name(std::string_view name, CaptureOrigin& origin) {
  const std::vector<std::string_view> words = split(name, '_');
  if (words.size() < 5 || words[words.size() - 3].size() != 17) return;
  const std::string_view pid = words[words.size() - 4];
  origin.pid = parse_integer(pid);
  const std::string_view first(name.data(), pid.data() - 1);
  if (!contains(first, "rank")) origin.host = valid_utf8(first);
}

std::optional<std::int64_t> world_size_in(std::string_view key, const JsonValue& value) {
  if (key == "distributed_args") {
    const auto size = find_member(value.raw, "\"world_size\"");
    return size ? parse_integer(size->raw) : std::nullopt;
  }
  std::optional<std::int64_t> size;
  if (key != "parallel_group_info") return size;
  JsonScanner(value.raw).members([&](std::string_view, const JsonValue& group) {
    const auto ranks = find_member(group.raw, "\"global_ranks\"");
    if (ranks && contains(group.raw, "\"default_group\"")) size = std::ranges::count(ranks->raw, ',') + 1;
  });
  return size;
}

// The Overlap Analysis gives a capture its extent. Without one, the device's tasks stand in. That takes much
// memory, so it waits until the parser's own is free.
Trace with_vendor_extent(Trace trace) {
  if (trace.vendor.empty()) {
    std::map<std::int64_t, VendorRows> derived;
    for (const DeviceOp& op : trace.ops) {
      if (op.kind == WorkKind::Copy) continue;
      VendorRows& device = derived[trace.streams[op.stream].device];
      append_to_large(op.kind == WorkKind::Comm ? device.comm : device.compute, op.time);
      device.window.add(op.time);
    }
    for (auto& [device, rows] : derived)
      trace.vendor.push_back(
          {device, IntervalSet(std::move(rows.compute)), IntervalSet(std::move(rows.comm)), rows.window});
  }
  if (trace.vendor.empty()) return trace;
  trace.extent = {};
  for (const VendorActivity& device : trace.vendor) trace.extent.add(device.window.interval());
  trace.job_extent = trace.extent;
  return trace;
}

Trace read_ascend_export(const InputFile& file, const ParseOptions& options) {
  const std::filesystem::path capture = ascend_capture_of(file.path);
  const AscendFolderInfo info = read_ascend_folder(capture, file.relative);
  TraceBuilder builder(file.relative, options);
  Trace& trace = builder.trace();
  trace.origin = info.origin;
  trace.role = role_in_names(capture, info.role, options.stages);
  builder.add(info.diagnostics);
  if (CollectiveRecorder* const collectives = builder.collectives())
    read_parallel_groups(info.parallel_groups, *collectives);
  if (!is_database(read_head(file.path, 16))) {
    if (HostRecorder* const host = builder.counters()) builder.add(read_ascend_counters(file, *host));
    return read_ascend_trace(file, builder);
  }
  if (!trace.origin.rank && has_ascend_name(file.path.filename().native()))
    trace.origin.rank = rank_suffix(file.path);
  return read_ascend_database(file, builder);
}

}  // namespace

std::filesystem::path ascend_capture_of(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.parent_path();
  if (folder.filename() == "ASCEND_PROFILER_OUTPUT") return folder.parent_path();
  return folder.native().ends_with("_ascend_pt") ? folder : file;
}

AscendFolderInfo read_ascend_folder(const std::filesystem::path& capture, const std::string& relative) {
  AscendFolderInfo info{origin_in_names(capture, relative)};
  read_folder_name(capture.filename().native(), info.origin);
  const auto complain = [&](const std::filesystem::path& file, std::string_view effect) {
    info.diagnostics.push_back(
        diagnose(problems::kBadMetadata, relative,
                 file.filename().string() + " cannot be read, so " + std::string(effect)));
  };

  if (const auto file = find_profiler_info(capture)) {
    if (const auto rank = rank_suffix(*file)) info.origin.rank = rank;
    const bool read = read_side_file(*file, [&](std::string_view key, const JsonValue& value) {
      if (key == "rank_id" && valid_rank(value.raw)) info.origin.rank = valid_rank(value.raw);
      if (key == "rlinsight_synthetic") info.origin.synthetic = value.raw == "true";
    });
    if (!read) complain(*file, "the rank comes from file names");
  }

  const std::filesystem::path metadata = capture / "profiler_metadata.json";
  std::error_code absent;
  if (!std::filesystem::exists(metadata, absent)) return info;
  const bool read = read_side_file(metadata, [&](std::string_view key, const JsonValue& value) {
    if (key == "role" && value.is_string) info.role = decode_json_string(value.raw);
    if (key == "parallel_group_info") info.parallel_groups = value.raw;
    if (const auto size = world_size_in(key, value)) info.origin.world_size = size;
  });
  if (!read) complain(metadata, "the role comes from the folder's name");
  return info;
}

bool has_ascend_name(std::string_view file_name) {
  const std::string name = plain_file_name(file_name);
  return name == "trace_view.json" || (name.starts_with("ascend_pytorch_profiler") && name.ends_with(".db"));
}

Trace parse_ascend(const InputFile& file, const ParseOptions& options) {
  return with_vendor_extent(read_ascend_export(file, options));
}

}  // namespace rlinsight
