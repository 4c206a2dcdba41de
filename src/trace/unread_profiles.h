#pragma once

#include <optional>

#include "rlinsight/io/file_tree.h"

namespace rlinsight {

// For a file whose ending no format has: a warning, if it looks like a profile all the same.
std::optional<Diagnostic> unread_profile(const InputFile& file);

}  // namespace rlinsight
