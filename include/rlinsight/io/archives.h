#pragma once

#include "rlinsight/io/file_tree.h"
#include "rlinsight/io/scratch_folder.h"

namespace rlinsight {

// By its name.
bool is_archive(const InputFile& file);

// Unpacks the archives among `files`, and the archives within them, below `folder` of `scratch`. Lists what
// they hold as "run.zip/member", or as "member" where the archive is the whole input. A member that has been
// unpacked among `files` already is left out. Damage is a diagnostic.
FileTree unpack_archives(const std::vector<InputFile>& files, ScratchFolder& scratch,
                         const std::filesystem::path& folder);

}  // namespace rlinsight
