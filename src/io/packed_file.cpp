#include "packed_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>

#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr std::size_t kPackedBlock = std::size_t{64} << 10U;

archive* new_archive_reader() {
  archive* const reader = archive_read_new();
  if (reader == nullptr) throw std::bad_alloc();
  return reader;
}

}  // namespace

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

void refuse_long_window(std::string_view complaint) {
  static constexpr Problem kLongWindow{"over_limit", Severity::Loss,
                                       "It was left out. Unpack it yourself, with zstd -d --long=31."};
  if (contains(complaint, "Frame requires too much memory"))
    throw Error("it is packed with a window of more than 128 MiB", kLongWindow);
}

PackedFile::PackedFile(int file, Kind kind) : reader_(new_archive_reader(), archive_read_free) {
  archive* const reader = reader_.get();
  if (kind == Kind::Compressed) {
    // Listed one by one, since "all" includes filters that start other programs.
    for (const auto support : {archive_read_support_filter_zstd, archive_read_support_filter_xz,
                               archive_read_support_filter_bzip2, archive_read_support_filter_lz4,
                               archive_read_support_format_raw, archive_read_support_format_empty})
      support(reader);
  } else {
    archive_read_support_format_zip(reader);
    archive_read_support_format_7zip(reader);
  }
  if (archive_read_open_fd(reader, file, kPackedBlock) < ARCHIVE_WARN) note_failure(ARCHIVE_FATAL);
}

PackedFile::PackedFile(InputStream& stream)
    : stream_(&stream), block_(kPackedBlock, '\0'), reader_(new_archive_reader(), archive_read_free) {
  archive* const reader = reader_.get();
  archive_read_support_format_tar(reader);
  archive_read_set_options(reader, "tar:read_concatenated_archives");
  if (archive_read_open(reader, this, nullptr, read_stream, nullptr) < ARCHIVE_WARN)
    note_failure(ARCHIVE_FATAL);
}

la_ssize_t PackedFile::read_stream(archive* /*reader*/, void* self, const void** block) {
  PackedFile& file = *static_cast<PackedFile*>(self);
  try {
    const std::string_view got(file.block_.data(),
                               file.stream_->read(file.block_.data(), file.block_.size()));
    const std::size_t last = got.find_last_not_of('\0');
    file.final_zeros_ =
        last == std::string_view::npos ? file.final_zeros_ + got.size() : got.size() - 1 - last;
    *block = got.data();
    return std::ssize(got);
  } catch (...) {
    file.stream_failure_ = std::current_exception();
    return -1;
  }
}

void PackedFile::check_end_of_stream() {
  constexpr std::size_t kEndMark = 512;
  if (stream_->damage() != StreamDamage::None) {
    damage_ = stream_->damage();
    complaint_ = "its compressed data is corrupt";
  } else if (final_zeros_ < kEndMark) {
    damage_ = StreamDamage::Cut;
  }
}

archive_entry* PackedFile::next_member() {
  if (ended_) return nullptr;
  damage_ = StreamDamage::None;
  archive_entry* member = nullptr;
  const int status = archive_read_next_header(reader_.get(), &member);
  if (status == ARCHIVE_OK || status == ARCHIVE_WARN) return member;
  ended_ = true;
  if (status != ARCHIVE_EOF) note_failure(status);
  if (status == ARCHIVE_EOF && stream_ != nullptr) check_end_of_stream();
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
  if (stream_failure_) std::rethrow_exception(stream_failure_);
  const char* const text = archive_error_string(reader_.get());
  complaint_ = trimmed(text == nullptr ? "it ends early" : text);
  // libarchive has no code for a cut, but all its readers use one word for it.
  const bool is_cut = text == nullptr || contains(lowercase(complaint_), "truncated");
  damage_ = is_cut ? StreamDamage::Cut : StreamDamage::Corrupt;
  ended_ = ended_ || status == ARCHIVE_FATAL;
}

}  // namespace rlinsight
