#pragma once

#include <bit>
#include <cstdint>
#include <string>

namespace rlinsight {

// LEB128: seven bits per byte, lowest first.
[[gnu::flatten]] inline void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out.push_back(static_cast<char>(value | 0x80U));
  out.push_back(static_cast<char>(value));
}

inline std::size_t varint_size(std::uint64_t value) {
  return (static_cast<std::size_t>(std::bit_width(value | 1U)) + 6) / 7;
}

}  // namespace rlinsight
