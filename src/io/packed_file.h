#pragma once

#include <archive.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "rlinsight/io/input_stream.h"

namespace rlinsight {

// Whether a file that starts so is compressed by zstd, xz, bzip2 or lz4. gzip has a faster reader.
bool has_other_compression(std::string_view start);

// Throws Error if so few bytes of a file have given so many that it is no real profile.
void refuse_bomb(std::uint64_t packed, std::uint64_t unpacked);

// Throws Error if libarchive's complaint is about a sound file that zstd --long has packed.
void refuse_long_window(std::string_view complaint);

// The members of an archive, or the one member of a compressed file, as libarchive reads them.
class PackedFile {
 public:
  // A zip or 7z archive is indexed: it is read from its end.
  enum class Kind : std::uint8_t { Indexed, Compressed };

  // `file` stays open, and the caller's.
  PackedFile(int file, Kind kind);
  // A tar archive. libarchive would neither check gzip's checksum, nor notice a cut between two members.
  // Reading throws what `stream` throws.
  explicit PackedFile(InputStream& stream);
  PackedFile(const PackedFile&) = delete;
  PackedFile& operator=(const PackedFile&) = delete;
  ~PackedFile() = default;

  // Null after the last member, and once damage hides the rest.
  archive_entry* next_member();
  // Fills `out` unless the member ends first.
  std::size_t read(std::span<char> out);

  [[nodiscard]] std::uint64_t packed_bytes_read() const;
  // Both are about the last member, or about the search for the next.
  [[nodiscard]] StreamDamage damage() const { return damage_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  static la_ssize_t read_stream(archive* reader, void* self, const void** block);
  void note_failure(std::int64_t status);
  void check_end_of_stream();

  InputStream* stream_ = nullptr;
  std::string block_;
  std::size_t final_zeros_ = 0;
  std::exception_ptr stream_failure_;  // it must not pass through libarchive
  std::unique_ptr<archive, int (*)(archive*)> reader_;
  StreamDamage damage_ = StreamDamage::None;
  std::string complaint_;
  bool ended_ = false;
};

}  // namespace rlinsight
