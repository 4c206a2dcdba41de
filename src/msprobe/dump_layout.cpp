#include "rlinsight/msprobe/dump_layout.h"

#include "rlinsight/base/text.h"

namespace rlinsight::msprobe {
namespace {

// The n of a folder that is called `prefix` n and nothing more.
std::optional<std::int64_t> folder_number(const std::filesystem::path& folder, std::string_view prefix) {
  const std::string name = folder.filename();
  const auto number = name.starts_with(prefix) ? parse_integer(name.substr(prefix.size())) : std::nullopt;
  return number >= 0 ? number : std::nullopt;
}

std::optional<std::int64_t> trainer_step(const std::filesystem::path& folder) {
  const auto step = folder_number(folder, "step_");
  return step ? step : folder_number(folder, "global_step_");
}

bool is_trainer_step(const std::filesystem::path& folder) {
  return trainer_step(folder) || folder.filename() == "step_unknown";
}

}  // namespace

std::filesystem::path dump_folder_of(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.parent_path();
  return folder.filename() == "dump_tensor_data" ? folder.parent_path() : folder;
}

DumpPlace place_of_dump(const std::filesystem::path& folder, const StageTable& stages) {
  DumpPlace place;
  std::filesystem::path at = folder;
  const auto climb_if = [&at](bool matched) {
    if (matched) at = at.parent_path();
  };
  place.rank = folder_number(at, "rank");
  climb_if(place.rank || at.filename() == "rank" || folder_number(at, "proc"));
  place.inner_step = folder_number(at, "step");
  climb_if(place.inner_step.has_value());
  if (const auto trainer_rank = folder_number(at, "rank_")) {
    place.rank = trainer_rank;
    at = at.parent_path();
  }
  const std::string name = at.filename();
  if (!is_trainer_step(at) && (is_trainer_step(at.parent_path()) || stages.is_known(name))) {
    place.role = valid_utf8(name);
    at = at.parent_path();
  }
  place.step = is_trainer_step(at) ? trainer_step(at) : place.inner_step;
  return place;
}

}  // namespace rlinsight::msprobe
