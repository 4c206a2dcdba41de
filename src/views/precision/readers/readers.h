#pragma once

#include <vector>

#include "../op_dump.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/file_tree.h"

namespace rlinsight::precision {

struct DumpFile {
  InputFile file;
  DumpId id;
};

// Every dump.json that stands in one of msprobe's folders or begins like a dump, and named files that do.
std::vector<DumpFile> find_dump_files(const FileTree& tree, const StageTable& stages);

// Keeps what can be read, and adds what was lost to `diagnostics`. Never throws Error.
OpDump read_op_dump(const InputFile& file, NamePool& names, Diagnostics& diagnostics);

}  // namespace rlinsight::precision
