// For the few files that must be read beside those of another node.
#include <fmt/format.h>

#include <fstream>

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
  using Item = AtSite;
  std::filesystem::path name;
  std::optional<std::string> bytes;

  // Without bytes, the copy is missing, and its reader reports the loss.
  std::filesystem::path operator()(AtSite /*process*/, Process& here) const {
    ScratchFolder& scratch = here.scratch();
    return bytes ? scratch.store(name.relative_path(), *bytes) : scratch.path() / name.relative_path();
  }
};

}  // namespace

InputFile copy_to_process(Cluster& cluster, const InputFile& file, std::uint32_t process,
                          const std::string& folder) {
  const StoreFile store{folder + "/" + file.relative,
                        std::move(cluster.collect(LoadFile{}, {&file, 1}).front())};
  const AtSite target{process};
  return {cluster.collect(store, {&target, 1}).front(), file.relative, file.size, file.named_by_user,
          process};
}

InputFile ensure_on_site(Cluster& cluster, const InputFile& file, std::uint32_t site) {
  if (!cluster.processes_at({file.site, site}).empty()) return file;
  return copy_to_process(cluster, file, cluster.processes_at({site}).front(),
                         fmt::format("site{}", file.site));
}

}  // namespace rlinsight
