#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rlinsight {

// A zlib stream, as a browser's DecompressionStream("deflate") reads it. Levels run from 1 (fast) to 9.
std::string zlib_compress(std::string_view bytes, int level);

std::string base64(std::string_view bytes);

// LEB128: seven bits per byte, lowest first.
inline void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out.push_back(static_cast<char>(value | 0x80U));
  out.push_back(static_cast<char>(value));
}

}  // namespace rlinsight
