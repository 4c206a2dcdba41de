#include "rlinsight/io/encoding.h"

#include <zlib.h>

#include <algorithm>
#include <new>

namespace rlinsight {

std::string zlib_compress(std::string_view bytes, int level) {
  uLongf size = compressBound(bytes.size());
  std::string out(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                bytes.size(), level) != Z_OK) {
    throw std::bad_alloc();
  }
  out.resize(size);
  return out;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string out((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t from = 0, to = 0; from < bytes.size(); from += 3, to += 4) {
    const std::size_t present = std::min<std::size_t>(3, bytes.size() - from);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < present; ++i) {
      group |= std::uint32_t{static_cast<unsigned char>(bytes[from + i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= present; ++i) out[to + i] = kDigits[(group >> (18 - 6 * i)) & 0x3FU];
  }
  return out;
}

}  // namespace rlinsight
