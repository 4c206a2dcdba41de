#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "rlinsight/base/time.h"

namespace rlinsight::demo {

// Writes a whole file, and the folders above it.
void save(const std::filesystem::path& path, std::string_view bytes);

// Streams text to a file, compressed if its name ends in .gz. Traces are too large to build in memory.
class TextFile {
 public:
  explicit TextFile(std::filesystem::path path);

  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(fmt::appender(pending_), format, std::forward<Args>(args)...);
    if (pending_.size() > kFlushSize) flush();
  }
  void close();

 private:
  static constexpr std::size_t kFlushSize = 1U << 16U;
  void flush();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  fmt::memory_buffer pending_;
};

// Microseconds with three decimals, as traces spell time.
std::string micros(Nanos time);

}  // namespace rlinsight::demo
