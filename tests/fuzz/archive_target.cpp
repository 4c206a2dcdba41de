// A mutation would never get past the checksums, so an archive is given as text, and packed here:
//
//   FORMAT FILTER [BYTES]   is the first line, in libarchive's words; BYTES are cut off at the end
//   @NAME                   starts a member, whose bytes are the lines that follow
//   @NAME = OTHER           is a hard link, and with > a symbolic one
//
// A member that is named like an archive takes the rest of the input, in the same form. An input with another
// first line is the file itself.
#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/archives.h"
#include "rlinsight/io/input_stream.h"
#include "targets.h"

namespace rlinsight::fuzz {
namespace {

constexpr int kDeepestPacked = 4;

std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), taken.size() + mark.size()));
  return taken;
}

void add_member(archive* writer, std::string_view title, std::string_view bytes) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            &archive_entry_free);
  const bool is_hard = contains(title, " = ");
  const std::string name(take_until(title, is_hard ? " = " : " > "));
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_filetype(entry.get(), name.ends_with('/') ? AE_IFDIR : AE_IFREG);
  archive_entry_set_size(entry.get(), title.empty() ? std::ssize(bytes) : 0);
  if (is_hard) {
    archive_entry_set_hardlink(entry.get(), std::string(title).c_str());
  } else if (!title.empty()) {
    archive_entry_set_filetype(entry.get(), AE_IFLNK);
    archive_entry_set_symlink(entry.get(), std::string(title).c_str());
  }
  if (!name.empty() && archive_write_header(writer, entry.get()) >= ARCHIVE_WARN)
    archive_write_data(writer, bytes.data(), bytes.size());
}

bool choose_packing(archive* writer, std::string_view format, std::string_view filter) {
  using Choices = std::map<std::string_view, int (*)(archive*)>;
  static const Choices formats{{"pax", archive_write_set_format_pax},
                               {"gnutar", archive_write_set_format_gnutar},
                               {"zip", archive_write_set_format_zip},
                               {"7zip", archive_write_set_format_7zip},
                               {"raw", archive_write_set_format_raw}};
  static const Choices filters{{"gzip", archive_write_add_filter_gzip},
                               {"zstd", archive_write_add_filter_zstd},
                               {"xz", archive_write_add_filter_xz},
                               {"bzip2", archive_write_add_filter_bzip2},
                               {"lz4", archive_write_add_filter_lz4}};
  if (!formats.contains(format)) return false;
  formats.at(format)(writer);
  if (filters.contains(filter)) filters.at(filter)(writer);
  archive_write_set_options(writer, "compression-level=1");
  archive_write_set_bytes_in_last_block(writer, 1);
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by kDeepestPacked
std::string packed(const std::string_view input, int depth = 1) {
  std::string file;
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       &archive_write_free);
  std::string_view rest = input;
  std::string_view words = take_until(rest, "\n@");
  const std::string_view format = take_until(words, " ");
  if (depth > kDeepestPacked || !choose_packing(writer.get(), format, take_until(words, " ")))
    return std::string(input);
  const auto append = [](archive* /*writer*/, void* out, const void* bytes, std::size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer.get(), &file, nullptr, append, nullptr);
  while (!rest.empty()) {
    const std::string title(rest.substr(0, rest.find('\n')));
    std::string_view member =
        is_archive({.relative = title}) ? std::exchange(rest, {}) : take_until(rest, "\n@");
    take_until(member, "\n");
    add_member(writer.get(), title,
               is_archive({.relative = title}) ? packed(member, depth + 1) : std::string(member));
  }
  archive_write_close(writer.get());
  file.resize(file.size() -
              std::min(file.size(), static_cast<std::size_t>(parse_integer(words).value_or(0))));
  return file;
}

std::string head_or_nothing(const InputFile& file) {
  try {
    return read_head(file.path, std::size_t{1} << 20U);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

bool read_archives(std::string_view input) {
  Files files = split_files(input, {"run.tar", "other.zip", "a.json", "a.json.zst"});
  for (auto& [name, bytes] : files) bytes = packed(bytes);
  write_files(files);
  FileTree tree = list_files({scratch_folder()});
  ScratchFolder scratch;
  FileTree members = unpack_archives(tree.files, scratch, "input");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path())) {
    // The scratch folder repeats the archive's own path.
    const auto is_below = [&](const char* stem) {
      return contains(entry.path().native(), (scratch_folder() / stem).native());
    };
    require(!entry.is_symlink(), "no link is unpacked");
    require(entry.is_directory() || is_below("run") || is_below("other"),
            "a member stays within its archive's folder");
  }
  for (const InputFile& file : members.files)
    require(std::filesystem::file_size(file.path) == file.size, "a listed member is there");
  std::erase_if(tree.files, is_archive);
  add_to_tree(tree, std::move(members));
  return std::ranges::count_if(tree.files,
                               [](const InputFile& file) { return !head_or_nothing(file).empty(); }) > 0;
}

}  // namespace rlinsight::fuzz
