#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "rlinsight/io/text_decoder.h"

namespace rlinsight {

enum class StreamDamage : std::uint8_t { None, Cut, Corrupt };

// A file's bytes, unpacked if they are gzip, zstd, xz, bzip2 or lz4, whatever the file is called. Text that
// starts with a byte-order mark comes as UTF-8 without it.
class InputStream {
 public:
  explicit InputStream(const std::filesystem::path& path);  // throws Error
  ~InputStream();
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  // Fills `out` unless the data ends first. Damage ends the data, after every byte that came before it.
  // Throws Error for a bomb.
  std::size_t read(char* out, std::size_t capacity);
  [[nodiscard]] StreamDamage damage() const;
  [[nodiscard]] bool is_compressed() const;

  // Whether read_at gives what read would. False until the first read has shown that.
  [[nodiscard]] bool is_seekable() const;
  // Reads any part of the file as it is on disk. Several threads may do so at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> out, StreamDamage& damage) const;

 private:
  class State;
  std::unique_ptr<State> state_;
  TextDecoder text_;
};

// Up to `limit` bytes from the start of a file, as InputStream gives them. Throws Error.
std::string read_head(const std::filesystem::path& path, std::size_t limit);

}  // namespace rlinsight
