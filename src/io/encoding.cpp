#include "rlinsight/io/encoding.h"

#include <zlib.h>

#include <algorithm>
#include <new>
#include <vector>

#include "rlinsight/base/parallel.h"

namespace rlinsight {
namespace {

// Deflates the piece at `start` as a part of one stream: it may refer to the bytes before it, and ends on a
// whole byte, so that the next piece can follow.
std::string deflate_piece(std::string_view bytes, std::size_t start, std::size_t size, int level) {
  const auto* const piece = reinterpret_cast<const Bytef*>(bytes.data()) + start;
  const std::size_t history = std::min<std::size_t>(start, 1U << MAX_WBITS);
  const bool is_last = size >= bytes.size() - start;
  size = std::min(size, bytes.size() - start);
  constexpr std::size_t kFlushBytes = 16;
  std::string out(compressBound(size) + kFlushBytes, '\0');

  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  if (history > 0) deflateSetDictionary(&stream, piece - history, static_cast<uInt>(history));
  stream.next_in = piece;
  stream.avail_in = static_cast<uInt>(size);
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

}  // namespace

std::string zlib_compress(std::string_view bytes, int level) {
  constexpr std::size_t kPieceBytes = std::size_t{256} << 10U;
  // Threads that become spare meanwhile join the next round.
  constexpr std::size_t kPiecesInARound = 16;
  std::string out = "\x78\x9C";
  std::size_t start = 0;
  for (std::size_t left = bytes.empty() ? 1 : (bytes.size() - 1) / kPieceBytes + 1; left > 0;) {
    std::vector<std::string> pieces(std::min(left, kPiecesInARound));
    parallel_for_on_spare_threads(pieces.size(), [&](std::size_t index) {
      pieces[index] = deflate_piece(bytes, start + index * kPieceBytes, kPieceBytes, level);
    });
    for (const std::string& piece : pieces) out += piece;
    left -= pieces.size();
    start += pieces.size() * kPieceBytes;
  }
  const uLong checksum = adler32_z(1, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(checksum >> shift);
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
