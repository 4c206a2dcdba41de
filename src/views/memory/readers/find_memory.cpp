// Finds memory data by file names first, so that a run without any opens next to nothing.
#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/csv_reader.h"
#include "rlinsight/io/database.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/json_scanner.h"
#include "rlinsight/trace/capture_names.h"
#include "rlinsight/trace/sniffing.h"

namespace rlinsight {
namespace device_memory {
namespace {

// A file that the user has named can be called anything.
std::string_view table_in_content(const InputFile& file) {
  try {
    const auto has = [&file](std::string_view key) { return !CsvReader(file.path, key).keys().empty(); };
    const std::string head = read_head(file.path, 64);
    if (first_character(head) == '{' || first_character(head) == '[' || is_database(head)) return {};
    if (has("allocationtime")) return kOperatorTable;
    return has("totalallocated") && has("component") ? kRecordTable : "";
  } catch (const Error&) {
    return {};
  }
}

bool is_snapshot(const InputFile& file, std::string_view name) {
  const bool is_pickle = name.ends_with(".pickle") || name.ends_with(".pkl");
  if (is_pickle && name.starts_with("torch_memory")) return true;
  if (!is_pickle && !file.named_by_user) return false;
  try {
    const std::string head = read_head(file.path, 4096);
    return head.starts_with('\x80') &&
           (contains(head, "device_traces") || (contains(head, "total_size") && contains(head, "segment")));
  } catch (const Error&) {
    return false;
  }
}

bool is_memory_database(const InputFile& file, bool thorough) {
  const bool expected = has_ascend_name(file.path.filename().native());
  try {
    const std::string head = read_head(file.path, 16);
    if (!is_database(head)) return thorough && expected;
    return has_any_table(file, head, {"OP_MEMORY", "MEMORY_RECORD"});
  } catch (const Error&) {
    return thorough && expected;
  }
}

bool asked_for_memory(const InputFile& folder, std::optional<std::int64_t> rank) {
  try {
    const std::string name = rank ? "profiler_info_" + std::to_string(*rank) + ".json" : "profiler_info.json";
    const std::string text = read_head(folder.path / name, std::size_t{64} << 10U);
    const auto setting = find_member(text, "\"profile_memory\"");
    return setting && setting->raw == "true";
  } catch (const Error&) {
    return false;
  }
}

class SourceFinder {
 public:
  explicit SourceFinder(const MemoryQuery& query) : query_(query) {}

  void consider(const InputFile& file) {
    std::string name = plain_file_name(file.relative);
    std::string_view table = memory_table_in_name(name);
    if (!table.empty()) {
      // The two tables of a capture differ in nothing else.
      name.erase(name.find(table), table.size());
      name.resize(name.size() - 4);
    } else if (is_snapshot(file, name)) {
      MemorySource& source = add(file.path, "", file);
      source.snapshot = file;
      source.named_rank = origin_in_names(file.path, file.relative).rank;
      return;
    } else if (name == "trace_view.json") {
      traces_.emplace(ascend_folder_of(file), &file);
    } else if (name.ends_with(".db") && (file.named_by_user || has_ascend_name(name))) {
      if (!is_memory_database(file, query_.thorough)) return;
      add_ascend(file, ascend_capture_of(file.path) == file.path ? name : "").ascend_database = file;
    } else if (file.named_by_user) {
      table = table_in_content(file);
    }
    if (table.empty()) return;
    MemorySource& source = add_ascend(file, name);
    (table == kOperatorTable ? source.operator_table : source.record_table) = file;
  }

  MemorySearch finish(const FileTree& tree) {
    MemorySearch search{.has_tables = !folders_with_memory_.empty()};
    if (search.has_tables || query_.expects_tables) note_folders_without_memory(tree, search.diagnostics);
    for (auto& [key, source] : sources_) {
      const auto trace = traces_.find(key.first);
      if (trace != traces_.end()) source.ascend_trace = *trace->second;
      search.sources.push_back(std::move(source));
    }
    return search;
  }

 private:
  MemorySource& add(const std::filesystem::path& home, const std::string& variant, const InputFile& file) {
    MemorySource& source = sources_[{home, variant}];
    source.size += file.size;
    return source;
  }

  MemorySource& add_ascend(const InputFile& file, const std::string& variant) {
    MemorySource& source = add(ascend_folder_of(file), variant, file);
    source.named_rank = ascend_origin(file).origin.rank;
    folders_with_memory_.insert(ascend_folder_of(file));
    return source;
  }

  // Beside captures that have memory tables, one that asked for them and has none has lost them.
  void note_folders_without_memory(const FileTree& tree, Diagnostics& diagnostics) const {
    for (const InputFile& folder : tree.ascend_folders) {
      if (folders_with_memory_.contains(folder.path)) continue;
      const auto rank = read_ascend_folder(folder.path, folder.relative).origin.rank;
      if (rank && !query_.ranks.contains(*rank)) continue;
      if (asked_for_memory(folder, rank)) {
        diagnostics.push_back(
            diagnose(problems::kNotExported, folder.relative,
                     "it was recorded with profile_memory, but has no memory table. Analyse it "
                     "with torch_npu, or copy it again"));
      } else if (query_.thorough) {
        diagnostics.push_back(diagnose(problems::kNoMemoryData, folder.relative, "it has no memory table"));
      }
    }
  }

  const MemoryQuery& query_;
  std::map<std::pair<std::string, std::string>, MemorySource> sources_;
  std::map<std::string, const InputFile*> traces_;
  std::set<std::string> folders_with_memory_;
};

}  // namespace

AscendFolderInfo ascend_origin(const InputFile& file) {
  AscendFolderInfo info = read_ascend_folder(ascend_folder_of(file), file.relative);
  if (ascend_capture_of(file.path) != file.path && info.origin.rank) return info;
  const std::string stem = file.path.stem();
  const auto own = has_ascend_name(file.path.filename().native())
                       ? parse_integer(std::string_view(stem).substr(stem.rfind('_') + 1))
                       : origin_in_names(file.path, file.relative).rank;
  if (own >= 0) info.origin.rank = own;
  return info;
}

}  // namespace device_memory

MemorySearch find_memory_sources(const FileTree& tree, const MemoryQuery& query) {
  device_memory::SourceFinder finder(query);
  for (const InputFile& file : tree.files) finder.consider(file);
  return finder.finish(tree);
}

}  // namespace rlinsight
