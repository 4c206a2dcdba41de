#include "rlinsight/io/file_names.h"

#include <initializer_list>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

std::optional<std::string_view> without_ending(std::string_view path,
                                               std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (path.size() > ending.size() && lowercase(path.substr(path.size() - ending.size())) == ending)
      return path.substr(0, path.size() - ending.size());
  }
  return std::nullopt;
}

}  // namespace

std::string_view without_compression(std::string_view path) {
  return without_ending(path, {".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2", ".lz4"}).value_or(path);
}

std::string plain_file_name(std::string_view path) {
  return lowercase(without_compression(file_name_of(path)));
}

std::optional<std::string_view> archive_stem(std::string_view name) {
  name = without_compression(name);
  // PyTorch's examples call their checkpoints so.
  if (without_ending(name, {".pth.tar", ".pt.tar"})) return std::nullopt;
  return without_ending(name, {".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tzst", ".7z"});
}

}  // namespace rlinsight
