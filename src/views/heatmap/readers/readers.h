#pragma once

#include <vector>

#include "../expert_calls.h"
#include "rlinsight/base/diagnostics.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/file_tree.h"

// Finds and reads expert loads. Finding looks at names only, and reading reports damage without throwing.
namespace rlinsight {

// The input of one band.
struct LoadSource {
  ExpertBand band;  // without layers
  Backward backward = Backward::Unknown;
  std::filesystem::path folder;
  std::vector<InputFile> files;
  std::optional<InputFile> dump_json;  // ties a folder without `files` to the node that has it
  bool expects_files = false;          // some dump of the run has its tensors, so this one should too

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t bytes = 0;
    for (const InputFile& file : files) bytes += file.size;
    return bytes;
  }
};

// One source for each msprobe folder that has group_list files or a dump.json. `expects_files` is left unset.
std::vector<LoadSource> find_gmm_dumps(const FileTree& tree, const StageTable& stages);
GmmDump read_gmm_dump(const LoadSource& source, Diagnostics& diagnostics);

// One source for each file of SGLang's expert-distribution recorder. A band without layers could not be read.
std::vector<LoadSource> find_sglang_records(const FileTree& tree, const StageTable& stages);
ExpertBand read_sglang_record(const LoadSource& source, Diagnostics& diagnostics);

}  // namespace rlinsight
