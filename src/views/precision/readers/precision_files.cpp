#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/msprobe/dump_layout.h"

namespace rlinsight::precision {
namespace {

bool begins_like_a_dump(const InputFile& file, bool if_unreadable) {
  try {
    const std::string head = read_head(file.path, 4096);
    const bool has_header =
        contains(head, "\"dump_data_dir\"") || (contains(head, "\"task\"") && contains(head, "\"level\""));
    return has_header ||
           (contains(head, "\"data\"") && (contains(head, ".forward") || contains(head, ".backward")));
  } catch (const Error&) {
    return if_unreadable;
  }
}

}  // namespace

std::vector<DumpFile> find_dump_files(const FileTree& tree, const StageTable& stages) {
  std::vector<DumpFile> dumps;
  for (const InputFile& file : tree.files) {
    const std::string name = plain_file_name(file.relative);
    const bool has_dump_name = name == "dump.json";
    if (!has_dump_name && !(file.named_by_user && contains(name, ".json"))) continue;
    const msprobe::DumpPlace place = msprobe::place_of_dump(file.path.parent_path(), stages);
    const bool expected = has_dump_name && (place.rank || place.inner_step || file.named_by_user);
    if (!expected && !begins_like_a_dump(file, has_dump_name)) continue;
    const auto stage = place.role.empty() ? std::nullopt : std::optional(stages.stage_of(place.role));
    dumps.push_back({file, {file.relative, place.step, place.inner_step, stage, place.rank}});
  }
  return dumps;
}

}  // namespace rlinsight::precision
