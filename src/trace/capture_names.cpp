#include "rlinsight/trace/capture_names.h"

#include <algorithm>
#include <cctype>

#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace {

bool is_name_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The number in the first whole word such as "rank3", "rank-3" or "rank_3".
std::optional<std::int64_t> number_after(std::string_view name, std::string_view word) {
  for (std::size_t at = name.find(word); at != std::string_view::npos; at = name.find(word, at + 1)) {
    if (at > 0 && std::isalnum(static_cast<unsigned char>(name[at - 1])) != 0) continue;
    std::string_view rest = name.substr(at + word.size());
    if (rest.starts_with('-') || rest.starts_with('_')) rest.remove_prefix(1);
    const std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, is_name_digit));
    // Longer numbers are timestamps.
    if (!digits.empty() && digits.size() <= 9) return parse_integer(digits);
  }
  return std::nullopt;
}

std::optional<std::int64_t> first_number(std::string_view name,
                                         std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    if (const auto number = number_after(name, word)) return number;
  }
  return std::nullopt;
}

// The folders above a path, nearest first.
std::vector<std::string> folders_above(const std::filesystem::path& path) {
  std::vector<std::string> folders;
  for (const auto& part : path.parent_path().relative_path()) folders.push_back(part);
  std::ranges::reverse(folders);
  return folders;
}

// The words before the step or rank in verl's "[role_][scope_][stepS_]rankR..._pidP_time".
std::vector<std::string_view> role_and_scope(std::string_view name) {
  std::vector<std::string_view> words;
  if (!number_after(name, "pid") || !number_after(name, "rank")) return words;
  for (const std::string_view word : split(name, '_')) {
    if ((word.starts_with("step") || word.starts_with("rank")) && first_number(word, {"step", "rank"})) break;
    words.push_back(word);
  }
  return words;
}

// A step's folder is called step3, step_3 or global_step_3 and nothing more.
std::optional<std::int64_t> step_of_folder(std::string_view folder) {
  folder = archive_stem(folder).value_or(folder);
  for (const std::string_view prefix : {"global_step_", "step_", "step"}) {
    if (folder.starts_with(prefix)) return parse_integer(folder.substr(prefix.size()));
  }
  return std::nullopt;
}

}  // namespace

CaptureOrigin origin_in_names(const std::filesystem::path& capture, std::string_view relative) {
  const std::string name = capture.filename();
  CaptureOrigin origin;
  origin.rank = first_number(name, {"rank", "globalrank"});
  // SGLang's TP number is the rank only when there is no other kind of parallelism beside it.
  if (!origin.rank && !number_after(name, "PP")) origin.rank = number_after(name, "TP");
  if (origin.rank) origin.world_size = number_after(name, "of");
  origin.step = number_after(name, "step");
  origin.names_step = origin.step.has_value();
  origin.replica = first_number(name, {"rollout-replica", "rollout_replica"});
  origin.pipeline_stage = first_number(name, {"pp", "PP"});
  origin.pid = first_number(name, {"pid", "worker_process"});
  if (const auto words = role_and_scope(name); !words.empty()) origin.group = valid_utf8(words.front());
  if (const auto data_parallel = number_after(name, "DP"))
    origin.group = "DP-" + std::to_string(*data_parallel);
  origin.is_window = is_verl_name(name) && first_number(name, {"mb", "part"});
  origin.is_engine = number_after(name, "TP") || (number_after(name, "dcp") && number_after(name, "ep"));
  for (const std::string& folder : folders_above(capture)) {
    if (!origin.replica) origin.replica = replica_in(folder);
  }
  for (const std::string& folder : folders_above(relative)) {
    if (!origin.step) origin.step = step_of_folder(folder);
  }
  return origin;
}

bool is_verl_name(std::string_view file_name) {
  if (!number_after(file_name, "rank") || file_name.starts_with("rollout-replica")) return false;
  return file_name.starts_with("prof_") || number_after(file_name, "pid").has_value();
}

std::string role_in_names(const std::filesystem::path& capture, std::string_view recorded_role,
                          const StageTable& stages) {
  const std::string name = capture.filename();
  const std::vector<std::string> folders = folders_above(capture);
  std::string parent = folders.empty() ? name : folders.front();

  if (const auto replica = first_number(name, {"rollout-replica"})) {
    return "rollout-replica" + std::to_string(*replica);
  }
  const std::vector<std::string_view> words = role_and_scope(name);
  if (!words.empty() && stages.is_known(words.back())) {
    // File names turn underscores into hyphens; a folder of the same stage has the true spelling.
    return stages.stage_of(parent) == stages.stage_of(words.back()) ? parent : std::string(words.back());
  }
  if (!recorded_role.empty()) return std::string(recorded_role);
  // Tools put their own folders between the stage's and the file, but never more than two.
  for (std::size_t up = 0; up < std::min<std::size_t>(folders.size(), 3); ++up) {
    if (stages.is_known(folders[up])) return folders[up];
  }
  if (!words.empty()) return std::string(words.back());
  const auto is_counter = [](const std::string& folder) {
    // torchtitan makes a folder for each time that it profiles.
    const bool is_iteration = folder.starts_with("iter") && first_number(folder, {"iteration", "iter"});
    return is_iteration || step_of_folder(folder) ||
           (folder.starts_with("rank") && number_after(folder, "rank"));
  };
  const auto named = std::ranges::find_if_not(folders, is_counter);
  return named == folders.end() ? parent : *named;
}

std::optional<std::int64_t> rank_in_verl_name(const InputFile& file) {
  return is_verl_name(file.path.filename().native()) ? origin_in_names(file.path, file.relative).rank
                                                     : std::nullopt;
}

}  // namespace rlinsight
