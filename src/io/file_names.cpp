#include "rlinsight/io/file_names.h"

#include <algorithm>
#include <array>
#include <span>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr std::array<std::string_view, 7> kCompressions{".gz", ".gzip", ".zst", ".zstd",
                                                        ".xz", ".bz2",  ".lz4"};

std::optional<std::string_view> without_ending(std::string_view path,
                                               std::span<const std::string_view> endings) {
  for (const std::string_view ending : endings) {
    const auto lower = [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    };
    if (path.size() > ending.size() &&
        std::ranges::equal(path.substr(path.size() - ending.size()), ending, {}, lower))
      return path.substr(0, path.size() - ending.size());
  }
  return std::nullopt;
}

}  // namespace

std::string_view without_compression(std::string_view path) {
  return without_ending(path, kCompressions).value_or(path);
}

std::string plain_file_name(std::string_view path) {
  return lowercase(without_compression(file_name_of(path)));
}

std::filesystem::path plain_or_compressed(const std::filesystem::path& path) {
  std::error_code absent;
  if (std::filesystem::exists(path, absent)) return path;
  for (const std::string_view ending : kCompressions) {
    std::filesystem::path compressed = path.native() + std::string(ending);
    if (std::filesystem::exists(compressed, absent)) return compressed;
  }
  return path;
}

std::optional<std::string_view> archive_stem(std::string_view name) {
  constexpr std::array<std::string_view, 7> kArchives{".zip", ".tar",  ".tgz", ".tbz2",
                                                      ".txz", ".tzst", ".7z"};
  // As PyTorch's examples call them.
  constexpr std::array<std::string_view, 2> kCheckpoints{".pth.tar", ".pt.tar"};
  name = without_compression(name);
  return without_ending(name, kCheckpoints) ? std::nullopt : without_ending(name, kArchives);
}

}  // namespace rlinsight
