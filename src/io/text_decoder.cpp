#include "rlinsight/io/text_decoder.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/udata.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <new>
#include <utility>

#include "rlinsight/base/error.h"

// Stands in for libicudata, which has 30 MB of tables that the Unicode encodings do not need.
extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): ICU dictates the name
[[gnu::visibility("hidden")]] extern const std::array<std::uint64_t, 8> U_ICUDATA_ENTRY_POINT{};
}

namespace rlinsight {
namespace {

struct ByteOrderMark {
  std::string_view encoding;  // ICU's name for it; empty without a mark
  std::size_t size = 0;
};

ByteOrderMark mark_of(std::string_view bytes) {
  constexpr std::size_t kLongestMark = 5;
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t size = 0;
  const char* const encoding = ucnv_detectUnicodeSignature(
      bytes.data(), static_cast<std::int32_t>(std::min(bytes.size(), kLongestMark)), &size, &status);
  return {encoding == nullptr ? "" : encoding, static_cast<std::size_t>(size)};
}

icu::LocalUConverterPointer open_converter(std::string_view encoding) {
  UErrorCode status = U_ZERO_ERROR;
  // ICU would otherwise search the disk for its tables.
  static std::once_flag once;
  std::call_once(once, udata_setFileAccess, UDATA_NO_FILES, &status);
  icu::LocalUConverterPointer converter(ucnv_open(std::string(encoding).c_str(), &status));
  if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
  if (converter.isNull()) throw Error(fmt::format("it is marked as {}. Save it as UTF-8", encoding));
  return converter;
}

}  // namespace

class TextDecoder::Converter {
 public:
  Converter(std::string_view encoding, std::string_view first_bytes)
      : from_(open_converter(encoding)), to_(open_converter("UTF-8")), bytes_(first_bytes) {}

  std::size_t read(const Source& source, std::span<char> out) {
    constexpr std::size_t kChunk = std::size_t{64} << 10U;
    char* target = out.data();
    char* const end = target + out.size();
    while (true) {
      // A full target is the only failure: ICU writes U+FFFD for what is no character.
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, end, &unread_, bytes_.data() + bytes_.size(),
                     pivot_.data(), &pivot_read_, &pivot_written_, pivot_.data() + pivot_.size(),
                     /*reset=*/0, /*flush=*/0, &status);
      if (target == end) break;
      bytes_.resize(kChunk);
      bytes_.resize(source(bytes_));
      unread_ = bytes_.data();
      if (bytes_.empty()) break;
    }
    return static_cast<std::size_t>(target - out.data());
  }

 private:
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::string bytes_;
  const char* unread_ = bytes_.data();
  std::array<UChar, 1024> pivot_{};  // ICU converts by way of UTF-16
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
};

TextDecoder::TextDecoder(Source source) : source_(std::move(source)) {}
TextDecoder::~TextDecoder() = default;

std::size_t TextDecoder::read(std::span<char> out) {
  if (out.empty()) return 0;
  if (!std::exchange(started_, true)) return read_first(out);
  return converter_ ? converter_->read(source_, out) : source_(out);
}

std::size_t TextDecoder::read_first(std::span<char> out) {
  std::string_view bytes(out.data(), source_(out));
  const ByteOrderMark mark = mark_of(bytes);
  unmarked_ = mark.encoding.empty();
  if (unmarked_) return bytes.size();
  bytes.remove_prefix(mark.size);
  if (mark.encoding == "UTF-8") {
    // Not converted, so that readers still see invalid bytes and can report them.
    std::ranges::copy(bytes, out.begin());
    return bytes.size() + source_(out.subspan(bytes.size()));
  }
  converter_ = std::make_unique<Converter>(mark.encoding, bytes);
  return converter_->read(source_, out);
}

std::string decoded_text(std::string_view bytes) {
  TextDecoder decoder([&bytes](std::span<char> out) {
    const std::size_t count = bytes.copy(out.data(), out.size());
    bytes.remove_prefix(count);
    return count;
  });
  std::string text;
  std::array<char, 4096> part{};
  while (const std::size_t count = decoder.read(part)) text.append(part.data(), count);
  return text;
}

std::string_view without_mark(std::string_view line) {
  const ByteOrderMark mark = mark_of(line);
  return mark.encoding == "UTF-8" ? line.substr(mark.size) : line;
}

}  // namespace rlinsight
