#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace rlinsight {

// A zip file, read through minizip. It is held in memory, since minizip seeks for nearly every field.
class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);  // throws Error with the cause
  ~ZipArchive();
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;

  // An entry by its name below the top folder, with its checksum verified. Throws Error with the cause.
  std::optional<std::string> read(std::string_view name);

  struct Bytes {
    std::string data;
    std::uint64_t position = 0;
  };

 private:
  struct Entry {
    std::uint64_t directory_offset;
    std::uint64_t number;
    std::uint64_t size;
    bool has_checksum;
  };
  bool list_entries();

  Bytes bytes_;
  void* handle_ = nullptr;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace rlinsight
