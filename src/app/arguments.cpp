#include "arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "rlinsight/app/keys.h"
#include "rlinsight/config/arguments.h"
#include "rlinsight/config/refusal.h"

namespace rlinsight {
namespace {

using config::in_quotes;
using config::name_in_override;
using Words = std::span<const std::string>;

[[noreturn]] void refuse_usage(const std::string& message) { config::refuse("", message); }

bool is_on_disk(const std::string& path) {
  std::error_code unknown;
  return std::filesystem::exists(std::filesystem::symlink_status(path, unknown));
}

bool is_flag(std::string_view word, std::string_view flag) { return word.substr(0, word.find('=')) == flag; }
bool is_help_flag(std::string_view word) { return is_flag(word, "--help") || word.starts_with("-h"); }
bool sets_a_key(std::string_view word) { return key_table().find(name_in_override(word)) != nullptr; }

// The word after --help, or else a topic before it, as in `rlinsight log --help`.
std::string help_topic(Words words, std::size_t flag) {
  if (words[flag].starts_with("--help=")) return words[flag].substr(words[flag].find('=') + 1);
  if (flag + 1 < words.size() && !words[flag + 1].starts_with('-') &&
      words[flag + 1].find_first_of("=/") == std::string::npos)
    return words[flag + 1];
  return flag == 1 && key_table().is_section(words.front()) ? words.front() : "";
}

// Takes -o FOLDER, --output FOLDER or --output=FOLDER from the front. -overwrite is no folder "verwrite".
std::optional<std::string> take_output_folder(Words& rest) {
  const std::string flag = rest.front();
  std::string folder;
  if (flag == "-o" || flag == "--output") {
    // With an empty $FOLDER, the next word is something else.
    if (rest.size() > 1 && !rest[1].starts_with('-') && !sets_a_key(rest[1])) folder = rest[1];
    if (!folder.empty()) rest = rest.subspan(1);
  } else if (flag.starts_with("--output=") || flag.starts_with("-o=")) {
    folder = flag.substr(flag.find('=') + 1);
  } else {
    return std::nullopt;
  }
  if (folder.empty()) refuse_usage("-o needs the folder for the report, as in: rlinsight profiles -o report");
  return folder;
}

[[noreturn]] void refuse_flag(const std::string& word) {
  std::string advice = "Settings are written key=value, without dashes; see rlinsight --help.";
  if (word.starts_with("--out") || word.starts_with("-o"))
    advice = "For the report's folder, write -o FOLDER. " + advice;
  if (word.starts_with("--baseline"))
    advice = "To compare with an earlier run, write baseline.path=PATH. " + advice;
  if (is_on_disk(word)) advice = fmt::format("To read this path, write ./{}.", printable(word));
  refuse_usage(fmt::format("{} is not a flag. {}", printable(word), advice));
}

// A key always wins, so a command means the same in every folder. Any other name=value is a path if it can be
// one: Hydra calls its folders lr=0.1. Otherwise it is a misspelt key, which the configuration refuses.
bool is_override(const std::string& word, PathCheck check) {
  if (sets_a_key(word)) return true;
  const std::string_view name = name_in_override(word);
  const bool looks_like_one = (!name.empty() || word.starts_with('=')) && !contains(name, "/");
  return looks_like_one && check == PathCheck::OnDisk && !is_on_disk(word);
}

// A path that is merely missing passes. The pipeline reports it, and in a cluster another node may have it.
void refuse_mistaken_path(const std::string& word) {
  const config::KeyTable& table = key_table();
  if (word.empty()) refuse_usage("an argument is empty. Is a shell variable not set?");
  if ((word.ends_with(".yaml") || word.ends_with(".yml")) && config::is_file_of_settings(table, word)) {
    refuse_usage(fmt::format("{} holds settings, and is no input. To load it, write config_path={}.",
                             in_quotes(word), shell_word(printable(word))));
  }
  if (is_on_disk(word)) return;
  const auto refuse_with = [&](const std::string& advice) {
    refuse_usage(fmt::format("there is no file or folder {}. {}", in_quotes(word), advice));
  };
  if (table.find(word) != nullptr)
    refuse_with(fmt::format("To set this key, write {}=VALUE, with no blank around the =.", word));
  if (table.view_of(word) == word) refuse_with(fmt::format("To run this view, write preset={}.", word));
  if (word == "help" || word == "version") refuse_with(fmt::format("Did you mean --{}?", word));
}

// `rlinsight new baseline.path=old1 old2`, perhaps from $(ls old*), must not make old2 a part of the new run.
void refuse_path_after_baseline(const std::string& word, std::string_view previous) {
  if (name_in_override(previous) != "baseline.path") return;
  refuse_usage(
      fmt::format("{} could belong to the input or to the baseline. Put it beside the other input "
                  "paths, or write baseline.path=[a,b].",
                  in_quotes(word)));
}

// A leading ~ means the home folder, as in a key's value, unless a folder here has that name.
std::string without_tilde(const std::string& path) {
  return path.starts_with('~') && is_on_disk(path) ? "./" + path : path;
}

std::ptrdiff_t times_set(const Arguments& arguments, std::string_view key) {
  return std::ranges::count(arguments.overrides, key, name_in_override);
}

void add_input_paths(const std::vector<std::string>& paths, Arguments& arguments) {
  if (paths.empty()) return;
  if (times_set(arguments, "input.path") > 0) {
    // A list that the shell split at a blank has a better message of its own.
    load_config(arguments.overrides);
    refuse_usage(
        fmt::format("both input.path and the path {} are given. To read several paths, leave out "
                    "\"input.path=\": rlinsight a b. Put a value with blanks in quotes.",
                    in_quotes(paths.front())));
  }
  arguments.overrides.push_back(config::literal_override("input.path", paths));
}

class ArgumentReader {
 public:
  ArgumentReader(Words words, PathCheck check) : rest_(words), check_(check) {}

  Arguments read(bool wants_config) && {
    arguments_.wants_config = wants_config;
    for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
      const std::string& word = rest_.front();
      if (word == "--") {
        flags_ended_ = true;
      } else if (word.starts_with('-') && !flags_ended_) {
        read_flag();
      } else if (!is_hydras_job(word)) {
        read_word(word);
      }
      previous_ = word;
    }
    add_input_paths(paths_, arguments_);
    if (has_output_flag_ && times_set(arguments_, "output.path") > 1)
      arguments_.warnings.emplace_back(
          "the report's folder is given more than once, and only the last counts.");
    return std::move(arguments_);
  }

 private:
  // Hydra spells the flag "--cfg job".
  [[nodiscard]] bool is_hydras_job(const std::string& word) const {
    return word == "job" && arguments_.wants_config && (previous_ == "--cfg" || !is_on_disk(word));
  }

  void read_flag() {
    if (is_flag(rest_.front(), "--cfg")) return;
    const std::optional<std::string> folder = take_output_folder(rest_);
    if (!folder) refuse_flag(rest_.front());
    arguments_.overrides.push_back(config::literal_override("output.path", {without_tilde(*folder)}));
    has_output_flag_ = true;
  }

  void read_word(const std::string& word) {
    if (is_override(word, check_)) {
      arguments_.overrides.push_back(word);
      return;
    }
    if (check_ == PathCheck::OnDisk) refuse_mistaken_path(word);
    if (!paths_.empty()) refuse_path_after_baseline(word, previous_);
    paths_.push_back(without_tilde(word));
  }

  Words rest_;
  PathCheck check_;
  Arguments arguments_;
  std::vector<std::string> paths_;
  std::string_view previous_;
  bool flags_ended_ = false;
  bool has_output_flag_ = false;
};

}  // namespace

Arguments read_arguments(const std::vector<std::string>& words, PathCheck check) {
  const Words flags(words.begin(), std::ranges::find(words, "--"));
  const auto has_flag = [&](std::string_view flag) {
    return std::ranges::any_of(flags, [&](const std::string& word) { return is_flag(word, flag); });
  };
  // These two answer whatever else the line holds.
  if (const auto help = std::ranges::find_if(flags, is_help_flag); help != flags.end())
    return {.help = help_topic(flags, static_cast<std::size_t>(help - flags.begin()))};
  if (has_flag("--version")) return {.wants_version = true};
  return ArgumentReader(words, check).read(has_flag("--cfg"));
}

}  // namespace rlinsight
