#include "rlinsight/io/file_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_set>

#include "copies.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/spare_threads.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace {

bool is_ascend_folder(const std::filesystem::path& folder) { return folder.native().ends_with("_ascend_pt"); }

// What macOS and spreadsheets put beside a file.
bool is_side_file(const std::filesystem::path& path) {
  const std::string_view name = file_name_of(path.native());
  return name == "__MACOSX" || name.starts_with("._") || name.starts_with("~$");
}

// The path of `entry` if its folder is `folder`.
std::string child_of(const std::filesystem::path& folder, const std::filesystem::path& entry) {
  const std::string_view separator = folder.native().ends_with('/') ? "" : "/";
  return std::string(folder).append(separator).append(file_name_of(entry.native()));
}

std::string with_short_home(std::string path) {
  shorten_home_folders(path);
  return path;
}

// Roots on two file systems have only "/" in common, and relative paths would spell the user's name. Of two
// users, only the names tell the files apart.
bool leads_into_one_home(const std::filesystem::path& base, const std::vector<std::filesystem::path>& roots) {
  std::set<std::string> homes;
  for (const std::filesystem::path& root : roots) {
    const std::string short_root = with_short_home(root);
    if (short_root.starts_with('~'))
      homes.insert(root.native().substr(0, root.native().size() + 1 - short_root.size()));
  }
  return homes.size() == 1 && !with_short_home(base).starts_with('~');
}

class TreeWalker {
 public:
  using Path = std::filesystem::path;

  TreeWalker(Path base, bool hides_home) : base_(std::move(base)), hides_home_(hides_home) {}

  FileTree walk(const std::vector<Path>& roots) {
    for (const Path& root : roots) follow(root, true);
    // Links come last, so that a file is known by its real name where it has one.
    while (!links_.empty()) follow(links_.extract(links_.begin()).value(), false);
    add_plain_files();
    std::ranges::sort(tree_.files, {}, &InputFile::relative);
    std::ranges::sort(tree_.ascend_folders, {}, &InputFile::relative);
    drop_compressed_twins(tree_);
    return std::move(tree_);
  }

 private:
  [[nodiscard]] std::string relative(const Path& path) const {
    if (path == base_) return path.filename();
    const std::string short_path = hides_home_ ? with_short_home(path) : "";
    return short_path.starts_with('~') ? short_path : path.lexically_relative(base_).native();
  }

  void follow(const Path& path, bool named_by_user) {
    std::error_code dangling;
    const Path real = std::filesystem::canonical(path, dangling);
    if (dangling) {
      // Listed anyway: the parsers decide from its name whether an unreadable file is a loss.
      tree_.files.push_back({path, relative(path), 0, named_by_user});
      return;
    }
    std::vector<std::pair<Path, Path>> pending{{path, real}};
    while (!pending.empty()) {
      const auto [seen_as, is_really] = std::move(pending.back());
      pending.pop_back();
      if (visited_.insert(is_really).second)
        visit(seen_as, is_really, named_by_user && seen_as == path, pending);
    }
  }

  void visit(const Path& path, const Path& real, bool named_by_user,
             std::vector<std::pair<Path, Path>>& pending) {
    std::error_code failure;
    const std::uint64_t size = std::filesystem::file_size(path, failure);
    if (!failure) {
      tree_.files.push_back({path, relative(path), size, named_by_user});
      return;
    }
    if (is_raw_ascend_data(path) && !named_by_user) return;
    if (!std::filesystem::is_directory(path, failure)) {
      if (failure && failure != std::errc::no_such_file_or_directory) {
        tree_.diagnostics.push_back(
            diagnose(problems::kUnreadable, relative(path), "it cannot be looked at: " + failure.message()));
      }
      return;
    }
    if (is_ascend_folder(path)) tree_.ascend_folders.push_back({path, relative(path), 0, named_by_user});

    for (std::filesystem::directory_iterator entry(path, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      if (is_side_file(entry->path())) continue;
      if (entry->is_symlink(failure)) {
        links_.insert(entry->path());
      } else if (std::error_code unknown; entry->is_regular_file(unknown)) {
        if (visited_.insert(child_of(real, entry->path())).second) plain_files_.push_back(entry->path());
      } else {
        pending.emplace_back(entry->path(), real / entry->path().filename());
      }
    }
    if (failure && path.filename() != "lost+found") {
      tree_.diagnostics.push_back(diagnose(problems::kUnreadable, relative(path),
                                           "the folder cannot be listed: " + failure.message()));
    }
  }

  void add_plain_files() {
    std::vector<std::optional<InputFile>> files(plain_files_.size());
    for_each_index(files.size(), [&](std::size_t index) {
      const Path path = plain_files_[index];
      std::error_code failure;
      const std::uint64_t size = std::filesystem::file_size(path, failure);
      // As with a dangling link, the parsers decide whether a file that cannot be looked at is a loss.
      if (failure != std::errc::no_such_file_or_directory)
        files[index] = {path, relative(path), failure ? 0 : size};
    });
    tree_.files.reserve(tree_.files.size() + files.size());
    for (std::optional<InputFile>& file : files) {
      if (file) tree_.files.push_back(std::move(*file));
    }
  }

  Path base_;
  bool hides_home_;
  FileTree tree_;
  std::unordered_set<std::string> visited_;
  std::vector<std::string> plain_files_;  // their sizes are asked for last, in parallel
  std::set<Path> links_;  // in order, so that the result does not depend on the order of a listing
};

std::optional<RootFault> fault_of(std::size_t root, const std::string& given) {
  std::error_code failure;
  const auto status = std::filesystem::status(given, failure);
  if (std::filesystem::is_directory(status) || std::filesystem::is_regular_file(status)) return std::nullopt;
  return RootFault{root, given, failure ? failure.message() : "it is neither a file nor a folder",
                   status.type() == std::filesystem::file_type::not_found};
}

std::filesystem::path absolute_root(const std::string& given, bool exists) {
  // After a symbolic link, ".." is not the folder that the text suggests.
  const bool climbs = exists && given.find("..") != std::string::npos;
  const auto root = climbs ? std::filesystem::canonical(given)
                           : std::filesystem::absolute(given.empty() ? "." : given).lexically_normal();
  return root.has_filename() || root == root.root_path() ? root : root.parent_path();
}

std::filesystem::path common_folder(const std::vector<std::filesystem::path>& roots) {
  std::error_code absent;
  auto common =
      std::filesystem::is_directory(roots.front(), absent) ? roots.front() : roots.front().parent_path();
  for (const auto& root : roots) {
    while (std::mismatch(common.begin(), common.end(), root.begin(), root.end()).first != common.end()) {
      common = common.parent_path();
    }
  }
  return common;
}

}  // namespace

void add_to_tree(FileTree& tree, FileTree more) {
  std::ranges::move(more.files, std::back_inserter(tree.files));
  std::ranges::move(more.ascend_folders, std::back_inserter(tree.ascend_folders));
  std::ranges::move(more.diagnostics, std::back_inserter(tree.diagnostics));
}

bool is_raw_ascend_data(const std::filesystem::path& folder) {
  const std::string name = folder.filename();
  return is_ascend_folder(folder.parent_path()) && (name == "FRAMEWORK" || name.starts_with("PROF_"));
}

FileTree list_files(const std::vector<std::string>& roots, std::vector<RootFault>& faults) {
  std::vector<std::filesystem::path> paths;
  std::vector<std::filesystem::path> existing;
  for (const std::string& given : roots) {
    const auto fault = fault_of(paths.size(), given);
    paths.push_back(absolute_root(given, !fault));
    if (fault) faults.push_back(*fault);
    if (!fault) existing.push_back(paths.back());
  }
  if (existing.empty()) return {};
  const std::filesystem::path base = common_folder(paths);
  FileTree tree = TreeWalker(base, leads_into_one_home(base, paths)).walk(existing);
  tree.title = std::filesystem::path(with_short_home(paths.size() == 1 ? paths.front() : base)).filename();
  return tree;
}

FileTree list_files(const std::vector<std::string>& roots) {
  for (const std::string& given : roots) {
    if (const auto fault = fault_of(0, given)) throw Error(refusal_of(*fault));
  }
  std::vector<RootFault> none;
  return list_files(roots, none);
}

std::string refusal_of(const RootFault& fault) {
  return fmt::format("cannot read {}: {}. Give the folder that the profiler wrote to, or one of its files.",
                     fault.path, fault.cause);
}

}  // namespace rlinsight
