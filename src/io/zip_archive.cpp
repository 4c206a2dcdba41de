#include "zip_archive.h"

#include <fmt/format.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <array>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"

namespace rlinsight {
namespace zip {
namespace {

constexpr std::uint64_t kLargestArchive = std::uint64_t{4} << 30U;
constexpr std::uint64_t kLargestEntry = std::uint64_t{1} << 30U;

std::string whole_file(const std::filesystem::path& path) {
  std::error_code unknown;
  const bool is_too_large = std::filesystem::file_size(path, unknown) > kLargestArchive && !unknown;
  std::string data = is_too_large ? "" : read_head(path, kLargestArchive + 1);
  if (is_too_large || data.size() > kLargestArchive)
    throw Error(fmt::format("it is larger than {} GiB", kLargestArchive >> 30U));
  return data;
}

ZipArchive::Bytes& bytes_of(voidpf stream) { return *static_cast<ZipArchive::Bytes*>(stream); }

zlib_filefunc64_def memory_functions(ZipArchive::Bytes& source) {
  return {
      .zopen64_file = [](voidpf opaque, const void*, int) { return opaque; },
      .zread_file = [](voidpf, voidpf stream, void* out, uLong size) -> uLong {
        auto& bytes = bytes_of(stream);
        const std::size_t count = bytes.data.copy(static_cast<char*>(out), size, bytes.position);
        bytes.position += count;
        return count;
      },
      .ztell64_file = [](voidpf, voidpf stream) -> ZPOS64_T { return bytes_of(stream).position; },
      .zseek64_file = [](voidpf, voidpf stream, ZPOS64_T offset, int origin) -> long {
        auto& bytes = bytes_of(stream);
        if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += bytes.position;
        if (origin == ZLIB_FILEFUNC_SEEK_END) offset += bytes.data.size();
        if (offset > bytes.data.size()) return -1;
        bytes.position = offset;
        return 0;
      },
      .zclose_file = [](voidpf, voidpf) { return 0; },
      .zerror_file = [](voidpf, voidpf) { return 0; },
      .opaque = &source,
  };
}

std::string_view why_unreadable(std::string_view data) {
  if (data.empty()) return "it is empty";
  if (data.starts_with("PK")) return "its zip archive is cut off or damaged";
  return data.starts_with('\x80')
             ? "it is a bare pickle, not the zip archive that torch.save writes since 1.6"
             : "it is not a zip archive";
}

}  // namespace
}  // namespace zip

ZipArchive::ZipArchive(const std::filesystem::path& path) : bytes_{zip::whole_file(path)} {
  zlib_filefunc64_def functions = zip::memory_functions(bytes_);
  handle_ = unzOpen2_64("", &functions);
  if (handle_ != nullptr && list_entries()) return;
  unzClose(handle_);
  throw Error(std::string(zip::why_unreadable(bytes_.data)));
}

ZipArchive::~ZipArchive() { unzClose(handle_); }

bool ZipArchive::list_entries() {
  int status = unzGoToFirstFile(handle_);
  for (; status == UNZ_OK; status = unzGoToNextFile(handle_)) {
    std::array<char, 512> path{};
    unz_file_info64 info{};
    unz64_file_pos place{};
    if (unzGetCurrentFileInfo64(handle_, &info, path.data(), path.size() - 1, nullptr, 0, nullptr, 0) !=
            UNZ_OK ||
        unzGetFilePos64(handle_, &place) != UNZ_OK)
      return false;
    const std::string_view name = path.data();
    // torch.serialization.set_crc32_options(False) leaves the checksums zero.
    entries_.emplace(name.substr(name.find('/') + 1), Entry{place.pos_in_zip_directory, place.num_of_file,
                                                            info.uncompressed_size, info.crc != 0});
  }
  // With exactly 65,535 entries or more, minizip finds the end by failing to read another.
  return status == UNZ_END_OF_LIST_OF_FILE || entries_.size() >= UINT16_MAX;
}

std::optional<std::string> ZipArchive::read(std::string_view name) {
  constexpr std::uint64_t kBestDeflateRatio = 1032;
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  if (entry.size > std::min(zip::kLargestEntry, bytes_.data.size() * kBestDeflateRatio))
    throw Error(fmt::format("its entry {} claims {} bytes, which is too large", printable(name), entry.size));

  std::string data(entry.size, '\0');
  const unz64_file_pos place{entry.directory_offset, entry.number};
  const bool whole = unzGoToFilePos64(handle_, &place) == UNZ_OK && unzOpenCurrentFile(handle_) == UNZ_OK &&
                     unzReadCurrentFile(handle_, data.data(), static_cast<unsigned>(data.size())) ==
                         static_cast<int>(data.size());
  const bool intact = unzCloseCurrentFile(handle_) == UNZ_OK || !entry.has_checksum;
  if (!whole || !intact)
    throw Error(fmt::format("its entry {} {}", printable(name), whole ? "fails its checksum" : "is damaged"));
  return data;
}

}  // namespace rlinsight
