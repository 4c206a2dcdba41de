#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "rlinsight/io/input_stream.h"

namespace rlinsight {

// One event, header value or line. The largest seen in real profiles are below 1 MiB.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{32} << 20U;

// The unread part of a text file that is in memory. It starts after any byte-order mark.
class TextWindow {
 public:
  // Small enough to stay in the processor's cache between inflating and scanning.
  static constexpr std::size_t kDefaultSize = std::size_t{256} << 10U;
  // This many zero bytes follow the text and this many bytes precede it, so scanners need no bounds checks.
  static constexpr std::size_t kPadding = 64;

  explicit TextWindow(const std::filesystem::path& path, std::size_t size = kDefaultSize);

  [[nodiscard]] std::string_view text() const { return {position_, end_}; }
  void consume_until(const char* position) { position_ = position; }

  // Reads on, keeping the unread text and growing to hold it. False at the end of the file or the limit.
  bool extend();

  [[nodiscard]] bool over_limit() const { return over_limit_; }
  [[nodiscard]] StreamDamage damage() const { return stream_.damage(); }
  [[nodiscard]] std::uint64_t offset() const { return bytes_read_ - text().size(); }

 private:
  InputStream stream_;
  std::vector<char> buffer_;
  const char* position_ = nullptr;
  const char* end_ = nullptr;
  std::uint64_t bytes_read_ = 0;
  bool exhausted_ = false;
  bool over_limit_ = false;
};

// Moves `line` to the next line, without its line break. False at the end of the file or the limit.
bool next_line(TextWindow& window, std::string_view& line);

}  // namespace rlinsight
