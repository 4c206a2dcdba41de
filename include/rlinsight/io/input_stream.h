#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace rlinsight {

enum class StreamDamage : std::uint8_t { None, Cut, Corrupt };

// A file's bytes, inflated if they are gzip, whatever the file is called.
class InputStream {
 public:
  explicit InputStream(const std::filesystem::path& path);  // throws Error
  ~InputStream();
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  // Fills `out` unless the data ends first. Damage ends the data, after every byte that came before it.
  // Throws Error for a gzip bomb.
  std::size_t read(char* out, std::size_t capacity);
  [[nodiscard]] StreamDamage damage() const;

  [[nodiscard]] bool is_compressed() const;
  // Reads any part of a file that is not compressed. Several threads may do so at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> out, StreamDamage& damage) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Up to `limit` bytes from the start of a file, inflated. Throws Error.
std::string read_head(const std::filesystem::path& path, std::size_t limit);

}  // namespace rlinsight
