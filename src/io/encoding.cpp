#include "rlinsight/io/encoding.h"

#include <libdeflate.h>

#include <array>
#include <cstring>
#include <memory>
#include <new>

namespace rlinsight {
namespace {

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// The two digits of each twelve bits.
constexpr auto kBase64Pairs = [] {
  std::array<std::array<char, 2>, 4096> pairs{};
  for (std::size_t bits = 0; bits < pairs.size(); ++bits)
    pairs[bits] = {kBase64Digits[bits >> 6U], kBase64Digits[bits & 0x3FU]};
  return pairs;
}();

void write_base64_group(const char* three, char* four) {
  const auto byte = [three](std::size_t index) {
    return std::size_t{static_cast<unsigned char>(three[index])};
  };
  const std::size_t bits = byte(0) << 16U | byte(1) << 8U | byte(2);
  std::memcpy(four, kBase64Pairs[bits >> 12U].data(), 2);
  std::memcpy(four + 2, kBase64Pairs[bits & 0xFFFU].data(), 2);
}

}  // namespace

// ISA-L is faster still, but its output depends on the processor.
std::string zlib_compress(std::string_view bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t room = libdeflate_deflate_compress_bound(compressor.get(), bytes.size());
  std::string out = "\x78\x9C";
  const std::size_t header = out.size();
  out.resize(header + room);
  out.resize(header +
             libdeflate_deflate_compress(compressor.get(), bytes.data(), bytes.size(), &out[header], room));
  const std::uint32_t checksum = libdeflate_adler32(1, bytes.data(), bytes.size());
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(checksum >> shift);
  return out;
}

std::string base64(std::string_view bytes) {
  std::string out((bytes.size() + 2) / 3 * 4, '=');
  char* to = out.data();
  for (; bytes.size() >= 3; bytes.remove_prefix(3), to += 4) write_base64_group(bytes.data(), to);
  if (bytes.empty()) return out;
  std::array<char, 3> last{};
  bytes.copy(last.data(), last.size());
  write_base64_group(last.data(), to);
  std::memset(to + bytes.size() + 1, '=', 3 - bytes.size());
  return out;
}

}  // namespace rlinsight
