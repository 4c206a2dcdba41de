#include "rlinsight/base/home_folders.h"

#include <algorithm>
#include <string_view>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

bool is_slash(char letter) { return letter == '/' || letter == '\\'; }

// What can stand before and after a path.
bool is_path_boundary(char letter) {
  return static_cast<unsigned char>(letter) <= ' ' || contains("\"'()<>[],;:=", {&letter, 1});
}

// Clusters number theirs, as in /home2.
bool holds_homes(std::string_view folder) {
  folder = folder.substr(0, folder.find_last_not_of("0123456789") + 1);
  return folder == "home" || folder == "homes" || folder == "Users" || folder == "users";
}

// The length of the home folder at the start of `path`, or 0. It may be mounted, as /mnt/nfs/home/ada is.
std::size_t home_length(std::string_view path) {
  constexpr int kDeepestUser = 7;
  bool is_user = false;
  std::size_t end = 0;
  for (int depth = 1; depth <= kDeepestUser && end < path.size() && is_slash(path[end]); ++depth) {
    const std::size_t start = ++end;
    while (end < path.size() && !is_slash(path[end]) && !is_path_boundary(path[end])) ++end;
    const std::string_view folder = path.substr(start, end - start);
    // A package can have a folder called users.
    if (folder.empty() || folder == "lib" || folder == "src" || folder == "app" ||
        folder.ends_with("-packages"))
      return 0;
    // Large sites sort their users by first letter: /global/homes/a/ada.
    const bool is_initial =
        folder.size() == 1 && path.substr(std::min(end + 1, path.size())).starts_with(folder);
    if ((is_user && !is_initial) || (depth == 1 && folder == "root")) return end;
    is_user = is_user || holds_homes(folder) || (depth == 1 && folder == "u");
  }
  return 0;
}

// "C:" before the slash belongs to the path.
std::size_t start_with_drive(std::string_view text, std::size_t slash) {
  const bool has_drive = slash >= 2 && text[slash - 1] == ':' && text[slash - 2] >= 'A' &&
                         text[slash - 2] <= 'Z' && (slash == 2 || is_path_boundary(text[slash - 3]));
  return has_drive ? slash - 2 : slash;
}

}  // namespace

void shorten_home_folders(std::string& text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view before = std::string_view(text).substr(0, at);
    if (!is_slash(text[at]) || (at > 0 && !is_path_boundary(before.back()) && !before.ends_with("file://")))
      continue;
    const std::size_t length = home_length(std::string_view(text).substr(at));
    if (length == 0) continue;
    const std::size_t start = start_with_drive(text, at);
    text.replace(start, at + length - start, "~");
    at = start;
  }
}

}  // namespace rlinsight
