#include "rlinsight/io/archives.h"

#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <system_error>

#include "copies.h"
#include "packed_file.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace archives {
namespace {

using Path = std::filesystem::path;

constexpr int kDeepestArchive = 3;
constexpr std::ptrdiff_t kDeepestFolder = 100;
constexpr std::uint64_t kMostMembers = 1'000'000;

// libarchive gives names in the thread's locale, and in the C locale none that has an accent.
class Utf8Locale {
 public:
  Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), before_(uselocale(own_)) {}
  ~Utf8Locale() {
    uselocale(before_);
    if (own_ != nullptr) freelocale(own_);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t own_;
  locale_t before_;
};

// Each folder above a member is looked up by its whole path, which takes quadratic time.
void check_depth(const char* name) {
  const std::string_view text = name == nullptr ? "" : name;
  if (std::ranges::count(text, '/') + std::ranges::count(text, '\\') <= kDeepestFolder) return;
  throw Error(fmt::format("a member lies more than {} folders deep", kDeepestFolder), problems::kBadArchive);
}

// The member's place below the archive's `folder`. Nothing if its name leads out of that.
std::optional<Path> place_of(const char* name, const Path& folder) {
  if (name == nullptr) return std::nullopt;
  std::string text = name;
  std::ranges::replace(text, '\\', '/');
  Path place = Path(text).relative_path().lexically_normal();
  if (place.empty()) return place;
  if (*place.begin() == "..") return std::nullopt;
  // run.zip usually holds run/, which is then the archive's folder itself.
  if (*place.begin() == folder.filename() && place.has_parent_path())
    return place.lexically_relative(folder.filename());
  // tar keeps an absolute path without its first slash.
  text = "/" + place.native();
  shorten_home_folders(text);
  return text.starts_with("~/") ? Path(text) : place;
}

// Weights and data sets would only fill the disk, and nothing is lost with source code.
bool is_no_profile(const Path& member) {
  constexpr std::array<std::string_view, 15> kEndings{".safetensors", ".bin",   ".distcp", ".pth", ".gguf",
                                                      ".parquet",     ".arrow", ".so",     ".py",  ".pyc",
                                                      ".sh",          ".md",    ".cpp",    ".cu",  ".h"};
  return std::ranges::count(kEndings, lowercase(member.extension().native())) > 0;
}

// One archive of the input, with those inside it, which share its limits.
class Unpacker {
 public:
  Unpacker(ScratchFolder& scratch, std::uint64_t packed_size)
      : scratch_(scratch), packed_size_(packed_size) {}

  // `folder` is relative to the scratch folder, and `prefix` stands before the members' relative paths.
  // NOLINTNEXTLINE(misc-no-recursion): bounded by kDeepestArchive
  FileTree unpack(const InputFile& archive, const Path& folder, const std::string& prefix, int depth = 1) {
    Diagnostics troubles;
    try {
      open_and_write(archive, folder, prefix, troubles);
    } catch (const Error& error) {
      troubles.push_back(diagnose(problems::kUnreadable, archive.relative, error));
    }
    std::error_code absent;
    const Path top = scratch_.path() / folder;
    FileTree tree = std::filesystem::is_directory(top, absent) ? list_files({top}) : FileTree();
    // The archive may be named after a capture that it holds deeper down.
    if (tree.ascend_folders.size() > 1)
      std::erase_if(tree.ascend_folders, [&](const InputFile& one) { return one.path == top; });
    for (InputFile& file : tree.files) file.relative.insert(0, prefix);
    for (InputFile& inner : tree.ascend_folders) {
      inner.relative = inner.path == top ? archive.relative : prefix + inner.relative;
      inner.named_by_user = false;
    }
    for (Diagnostic& one : tree.diagnostics) one.file.insert(0, prefix);
    std::ranges::move(troubles, std::back_inserter(tree.diagnostics));
    for (const InputFile& file : std::vector(tree.files)) {
      if (!is_archive(file)) continue;
      if (depth == kDeepestArchive) {
        tree.diagnostics.push_back(diagnose(problems::kBadArchive, file.relative,
                                            fmt::format("it lies within {} other archives", depth)));
        continue;
      }
      const Path inner = Path(fmt::format("{}.{}", folder.begin()->native(), ++inner_archives_)) /
                         place_beside(file).lexically_relative(scratch_.path());
      add_to_tree(tree, unpack(file, inner, file.relative + "/", depth + 1));
    }
    return tree;
  }

  // Where its owner would unpack it. Folders name stages and steps, so the scratch folder repeats them.
  static Path place_beside(const InputFile& archive) {
    const std::string name = archive.path.filename();
    const std::string_view stem = archive_stem(name).value_or(name);
    return archive.path.parent_path() / (stem == "." || stem == ".." ? name : stem);
  }

 private:
  void open_and_write(const InputFile& archive, const Path& folder, const std::string& prefix,
                      Diagnostics& troubles) {
    const std::string head = read_head(archive.path, 8);
    // An empty zip, and the pickle that older torch saves as checkpoint.tar.
    if (head.starts_with("PK\x05\x06") || head.starts_with("\x80\x02")) return;
    if (!head.starts_with("PK\x03\x04") && !head.starts_with("7z\xBC\xAF")) {
      InputStream stream(archive.path);
      PackedFile packed(stream);
      return write_members(packed, archive, folder, prefix, troubles);
    }
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(archive.path.c_str(), "rbe"),
                                                               std::fclose);
    if (!file) throw Error("it cannot be opened: " + std::generic_category().message(errno));
    PackedFile packed(fileno(file.get()), PackedFile::Kind::Indexed);
    write_members(packed, archive, folder, prefix, troubles);
  }

  void write_members(PackedFile& packed, const InputFile& archive, const Path& folder,
                     const std::string& prefix, Diagnostics& troubles) {
    while (archive_entry* const member = packed.next_member()) {
      if (++members_ > kMostMembers)
        throw Error(fmt::format("it has over {} members", with_commas(kMostMembers)), problems::kBadArchive);
      const char* const name = archive_entry_pathname(member);
      check_depth(name);
      check_depth(archive_entry_hardlink(member));
      const std::optional<Path> place = place_of(name, folder);
      const auto lose = [&](const Problem& problem, std::string_view cause) {
        troubles.push_back(diagnose(problem, place ? prefix + place->native() : archive.relative, cause));
      };
      if (!place) {
        lose(problems::kBadArchive, name == nullptr ? "the name of a member cannot be read"
                                                    : "the name of a member leads out of the archive");
      } else if (is_no_profile(*place) || is_skipped_folder(*place, folder)) {
        continue;
      } else if (archive_entry_filetype(member) == AE_IFLNK) {
        lose(
            problems::kNotRead,
            "it is a symbolic link in an archive, and is not followed. Pack the file itself, as tar -h does");
      } else if (const auto cause = write_member(packed, member, folder, *place)) {
        lose(packed.damage() == StreamDamage::Cut ? problems::kCutFile : problems::kBadArchive, *cause);
      }
    }
    if (packed.damage() == StreamDamage::None) return;
    if (packed.damage() == StreamDamage::Cut)
      return troubles.push_back(diagnose(problems::kCutFile, archive.relative, "the archive is cut off"));
    troubles.push_back(diagnose(members_ > 0 ? problems::kCorruptFile : problems::kBadArchive,
                                archive.relative, "the archive is damaged: " + packed.complaint()));
  }

  // Ascend's raw data is large, and only its folder is of use: it shows that a capture was never analysed.
  bool is_skipped_folder(const Path& place, const Path& folder) {
    for (Path above = folder / place.parent_path(); above != folder && above.has_relative_path();
         above = above.parent_path()) {
      if (!is_raw_ascend_data(above)) continue;
      scratch_.make_folder(above);
      return true;
    }
    return false;
  }

  // Returns why the member is missing or not whole, if so.
  std::optional<std::string> write_member(PackedFile& packed, archive_entry* member, const Path& folder,
                                          const Path& place) {
    const char* const linked = archive_entry_hardlink(member);
    if (linked == nullptr && archive_entry_filetype(member) != AE_IFREG) return std::nullopt;
    std::error_code absent;
    try {
      if (const auto original = linked == nullptr ? std::nullopt : place_of(linked, folder)) {
        if (*original == place) return std::nullopt;
        count(
            std::filesystem::file_size(scratch_.copy(scratch_.path() / folder / *original, folder / place)));
        return std::nullopt;
      }
      scratch_.write(folder / place, [&] {
        const std::size_t size = packed.read(block_);
        count(size);
        return std::string_view(block_).substr(0, size);
      });
    } catch (const Error& error) {
      std::filesystem::remove(scratch_.path() / folder / place, absent);
      if (error.problem() == &problems::kBomb) throw;
      return error.what();
    }
    if (packed.damage() == StreamDamage::None) return std::nullopt;
    if (packed.damage() == StreamDamage::Cut) return "the archive is cut off within it";
    std::filesystem::remove(scratch_.path() / folder / place, absent);
    return "it cannot be unpacked: " + packed.complaint();
  }

  void count(std::uint64_t bytes) { refuse_bomb(packed_size_, unpacked_ += bytes); }

  ScratchFolder& scratch_;
  std::uint64_t packed_size_;
  std::uint64_t unpacked_ = 0;
  std::uint64_t members_ = 0;
  std::uint64_t inner_archives_ = 0;
  std::string block_ = std::string(std::size_t{256} << 10U, '\0');
};

}  // namespace
}  // namespace archives

bool is_archive(const InputFile& file) { return archive_stem(file_name_of(file.relative)).has_value(); }

FileTree unpack_archives(const std::vector<InputFile>& files, ScratchFolder& scratch,
                         const std::filesystem::path& folder) {
  const archives::Utf8Locale locale;
  KnownFiles known(files);
  FileTree all;
  for (const InputFile& file : files) {
    if (!is_archive(file)) continue;
    const std::string prefix = files.size() == 1 && file.named_by_user ? "" : file.relative + "/";
    const std::filesystem::path own = fmt::format("{}-{}", folder.native(), &file - files.data());
    FileTree members =
        archives::Unpacker(scratch, file.size)
            .unpack(file, own / archives::Unpacker::place_beside(file).relative_path(), prefix);
    known.drop_copies(members, file);
    add_to_tree(all, std::move(members));
  }
  std::ranges::sort(all.files, {}, &InputFile::relative);
  std::ranges::sort(all.ascend_folders, {}, &InputFile::relative);
  return all;
}

}  // namespace rlinsight
