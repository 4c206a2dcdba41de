#include "packed_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

bool has_other_compression(std::string_view start) {
  // The second is zstd's skippable frame, with which pzstd begins.
  constexpr std::array<std::string_view, 4> kMagics{"\x28\xB5\x2F\xFD", "\x50\x2A\x4D\x18", "\xFD\x37zXZ",
                                                    "\x04\x22\x4D\x18"};
  const bool is_bzip2 = start.starts_with("BZh") && contains(start, "1AY&SY");
  return is_bzip2 ||
         std::ranges::any_of(kMagics, [&](std::string_view magic) { return start.starts_with(magic); });
}

void refuse_bomb(std::uint64_t packed, std::uint64_t unpacked) {
  // A file is refused once it has given `mebibytes`, and more than `ratio` bytes for each byte read.
  struct Limit {
    std::uint64_t mebibytes;
    std::uint64_t ratio;
  };
  // Real profiles give 10 to 50. In gzip, one repeated event gives about 300, and a few bytes up to 1,032.
  constexpr std::array<Limit, 2> kLimits{{{80, 500}, {256, 200}}};
  for (const Limit limit : kLimits) {
    if (unpacked >> 20U < limit.mebibytes || unpacked / limit.ratio <= packed) continue;
    throw Error(fmt::format("its first {} MiB are packed more than {} to 1, like a bomb", unpacked >> 20U,
                            limit.ratio),
                problems::kBomb);
  }
}

PackedFile::PackedFile(int file, Kind kind) : reader_(archive_read_new(), archive_read_free) {
  constexpr std::size_t kBlock = std::size_t{64} << 10U;
  archive* const reader = reader_.get();
  if (reader == nullptr) throw std::bad_alloc();
  // Listed one by one, since "all" includes filters that start other programs.
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
        archive_read_support_filter_bzip2, archive_read_support_filter_lz4})
    support(reader);
  if (kind == Kind::Compressed) {
    archive_read_support_format_raw(reader);
    archive_read_support_format_empty(reader);
  } else {
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    archive_read_support_format_7zip(reader);
    archive_read_set_options(reader, "tar:read_concatenated_archives");
  }
  if (archive_read_open_fd(reader, file, kBlock) < ARCHIVE_WARN) note_failure(ARCHIVE_FATAL);
}

archive_entry* PackedFile::next_member() {
  if (ended_) return nullptr;
  damage_ = StreamDamage::None;
  archive_entry* member = nullptr;
  const int status = archive_read_next_header(reader_.get(), &member);
  if (status == ARCHIVE_OK || status == ARCHIVE_WARN) return member;
  ended_ = true;
  if (status != ARCHIVE_EOF) note_failure(status);
  return nullptr;
}

std::size_t PackedFile::read(std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size() && !ended_ && damage_ == StreamDamage::None) {
    const la_ssize_t got = archive_read_data(reader_.get(), out.data() + filled, out.size() - filled);
    if (got < 0) note_failure(got);
    if (got <= 0) break;
    filled += static_cast<std::size_t>(got);
  }
  return filled;
}

std::uint64_t PackedFile::packed_bytes_read() const {
  return static_cast<std::uint64_t>(std::max<la_int64_t>(archive_filter_bytes(reader_.get(), -1), 0));
}

void PackedFile::note_failure(std::int64_t status) {
  const char* const text = archive_error_string(reader_.get());
  complaint_ = trimmed(text == nullptr ? "it ends early" : text);
  // libarchive has no code for a cut, but all its readers use one word for it.
  const bool is_cut = text == nullptr || contains(lowercase(complaint_), "truncated");
  damage_ = is_cut ? StreamDamage::Cut : StreamDamage::Corrupt;
  ended_ = ended_ || status == ARCHIVE_FATAL;
}

}  // namespace rlinsight
