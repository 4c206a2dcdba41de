// For the few files that must be read beside those of another node.
#include <fmt/format.h>

#include <fstream>

#include "rlinsight/base/error.h"
#include "rlinsight/cluster/input.h"

namespace rlinsight {
namespace {

struct LoadFile {
  static constexpr std::string_view kName = "load file";
  using Item = InputFile;

  // Nothing if it cannot be read.
  std::optional<std::string> operator()(const InputFile& file, Process& /*here*/) const {
    std::string bytes(file.size, '\0');
    if (!std::ifstream(file.path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
      return std::nullopt;
    return bytes;
  }
};

struct StoreFile {
  static constexpr std::string_view kName = "store file";
  using Item = At;
  std::filesystem::path name;
  std::optional<std::string> bytes;

  // Without bytes, the copy is missing, and its reader reports the loss.
  std::filesystem::path operator()(At /*process*/, Process& here) const {
    std::filesystem::path path = here.scratch_folder() / name.relative_path();
    if (!bytes) return path;
    std::error_code shown_by_the_stream;
    std::filesystem::create_directories(path.parent_path(), shown_by_the_stream);
    if (!std::ofstream(path, std::ios::binary).write(bytes->data(), std::ssize(*bytes)).flush()) {
      throw Error(
          fmt::format("cannot write {}, a copy of another node's file. Set TMPDIR to a writable "
                      "folder with free space.",
                      path.native()));
    }
    return path;
  }
};

}  // namespace

InputFile copy_to_process(Cluster& cluster, const InputFile& file, std::uint32_t process,
                          const std::string& folder) {
  const StoreFile store{folder + "/" + file.relative,
                        std::move(cluster.collect(LoadFile{}, {&file, 1}).front())};
  const At target{process};
  return {cluster.collect(store, {&target, 1}).front(), file.relative, file.size, file.named_by_user,
          process};
}

InputFile within_reach(Cluster& cluster, const InputFile& file, std::uint32_t site) {
  if (!cluster.processes_at({file.site, site}).empty()) return file;
  return copy_to_process(cluster, file, cluster.processes_at({site}).front(),
                         fmt::format("site{}", file.site));
}

}  // namespace rlinsight
