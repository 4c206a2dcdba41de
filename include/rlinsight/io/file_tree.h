#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "rlinsight/base/diagnostics.h"

namespace rlinsight {

struct InputFile {
  std::filesystem::path path;  // absolute, with symbolic links as they were met
  std::string relative;        // to input.path, or to the common folder of several
  std::uint64_t size = 0;
  bool named_by_user = false;
  std::uint32_t site = 0;  // which processes can open it; see cluster/cluster.h
};

struct FileTree {
  std::string title;                      // the name of the input folder or file
  std::vector<InputFile> files;           // by relative path
  std::vector<InputFile> ascend_folders;  // *_ascend_pt, without the raw data inside
  Diagnostics diagnostics;
};

// Appends the files, folders and diagnostics of `more`.
void add_to_tree(FileTree& tree, FileTree more);

// Only torch_npu can read these folders, and some of the files inside look like traces.
bool is_raw_ascend_data(const std::filesystem::path& folder);

// Lists the files below `roots`. Follows symbolic links, and takes each folder and file once, so that loops
// end and a compressed copy does not count. Throws Error if a root does not exist.
FileTree list_files(const std::vector<std::string>& roots);

// A root that cannot be listed.
struct RootFault {
  std::size_t root = 0;
  std::string path;
  std::string cause;
  bool is_absent = false;
};

// As above, but lists the other roots, with the relative paths that they would have had.
FileTree list_files(const std::vector<std::string>& roots, std::vector<RootFault>& faults);

// The cause and what to do.
std::string refusal_of(const RootFault& fault);

}  // namespace rlinsight
