#pragma once

#include <string>
#include <string_view>

#include "rlinsight/base/varint.h"

namespace rlinsight {

// A zlib stream, as a browser's DecompressionStream("deflate") reads it. Levels run from 1 (fast) to 9.
std::string zlib_compress(std::string_view bytes, int level);

std::string base64(std::string_view bytes);

}  // namespace rlinsight
