#include <algorithm>

#include "dump_config.h"
#include "primus.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace primus {
namespace {

std::optional<std::uint32_t> rank_in_name(std::string_view name) {
  constexpr std::string_view kStart = "pp_rank_";
  constexpr std::string_view kEnd = ".json";
  if (!name.starts_with(kStart) || !name.ends_with(kEnd)) return std::nullopt;
  const auto rank = parse_integer(name.substr(kStart.size(), name.size() - kStart.size() - kEnd.size()));
  if (!rank || *rank < 0 || *rank >= kMostStages) return std::nullopt;
  return static_cast<std::uint32_t>(*rank);
}

bool describes_a_dump(const InputFile& file) {
  const DumpConfig config = read_dump_config(file.path);
  return config.stages && config.micro_batches;
}

// Naming a dump's config.json names the dump.
void add_neighbours(PrimusDump& dump) {
  for (InputFile& file : list_files({dump.folder}).files) {
    const auto rank = file.relative == file_name_of(file.relative)
                          ? rank_in_name(plain_file_name(file.relative))
                          : std::nullopt;
    if (!rank) continue;
    file.relative = (std::filesystem::path(dump.relative) / file.relative).lexically_normal();
    dump.ranks.emplace(*rank, std::move(file));
  }
}

}  // namespace
}  // namespace primus

std::vector<PrimusDump> find_primus_dumps(const FileTree& files, bool thorough) {
  std::map<std::string, PrimusDump> dumps;
  const auto dump_of = [&](const InputFile& file) -> PrimusDump& {
    const std::size_t slash = file.relative.rfind('/');
    const std::string folder = slash == std::string::npos ? "." : file.relative.substr(0, slash);
    return dumps.try_emplace(folder, PrimusDump{file.path.parent_path(), folder}).first->second;
  };
  for (const InputFile& file : files.files) {
    const std::string name = plain_file_name(file.relative);
    if (const auto rank = primus::rank_in_name(name)) {
      dump_of(file).ranks.emplace(*rank, file);
    } else if (name == "config.json" && (thorough || file.named_by_user) && primus::describes_a_dump(file)) {
      PrimusDump& dump = dump_of(file);
      if (file.named_by_user) primus::add_neighbours(dump);
    }
  }
  std::vector<PrimusDump> found;
  for (auto& [folder, dump] : dumps) {
    const auto named = [](const auto& rank) { return rank.second.named_by_user; };
    dump.picked = !dump.ranks.empty() && std::ranges::all_of(dump.ranks, named);
    found.push_back(std::move(dump));
  }
  return found;
}

}  // namespace rlinsight
