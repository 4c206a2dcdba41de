#include "help.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rlinsight/app/keys.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/config/refusal.h"
#include "rlinsight/report/summary.h"
#include "views.h"

namespace rlinsight {
namespace {

constexpr std::size_t kHelpColumns = 100;

// The man page and the completion are made from these paragraphs, which they know by their first words.
constexpr std::string_view kOverview =
    R"(rlinsight: why was the step slow? An analyzer for the profiles of RL training runs.

Usage: rlinsight PATH... [-o FOLDER] [key=value ...]

Each PATH is a training log, a profile, or a folder that is searched to any depth. rlinsight runs
every view for which it finds files. It prints a summary and writes pages that open in a browser.

  -o, --output FOLDER  write the report there (default: output)
  -h, --help [TOPIC]   print this text, or the help on one topic
  --cfg                print the merged configuration as YAML, and do nothing else
  --version            print the version

Examples:
  rlinsight train.log
  rlinsight train.log profiles -o report
  rlinsight new_run baseline.path=report/summary.json baseline.max_regression_pct=5 -o new_report

Common keys:
{}
Topics of --help (first the views, each with its inputs, outputs and keys):
{}
Exit codes: 0 done; 1 no usable input, or the output could not be written; 2 wrong usage;
            3 a gate failed; 4 some input was lost. With 3 and 4, the outputs are written.
)";

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kCommonKeys{{
    {"preset=VIEW,VIEW", "run only these views"},
    {"input.rank_list=0-7,16", "read only these ranks"},
    {"VIEW.parser.step=3-5", "keep only these steps (any key of a view also selects that view)"},
    {"VIEW.visualizer.type=html,png", "choose the view's output formats"},
    {"baseline.path=PATH", "compare with an earlier run, or with its summary.json"},
    {"baseline.max_regression_pct=5", "exit with 3 if a stage became more than 5% slower"},
    {"input.allow_partial=true", "exit with 0 instead of 4 when some input was lost"},
    {"pipeline.jobs=4", "use this many threads (default: one per usable core)"},
    {"config_path=FILE.yaml", "read keys from a file"},
}};

// A topic that is no view.
struct SharedTopic {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string> sections;  // it lists their keys
  std::string_view text;
  std::string_view example;
  std::string_view manual;
};

const std::vector<SharedTopic>& shared_topics() {
  static const std::vector<SharedTopic> topics{
      {"input",
       "which files and ranks are read, and where the report goes",
       {"input", "output"},
       "PATH... sets input.path, and -o FOLDER sets output.path. Both are taken literally. Write ./ before a "
       "path that starts with a dash or looks like key=value.",
       "rlinsight profiles input.rank_list=0-7 -o report",
       "configuration.md"},
      {"baseline",
       "comparing two runs, and failing a CI job on a limit",
       {"baseline", "gate"},
       "A baseline is an earlier run to compare with. A gate is a limit on a figure of summary.json. When a "
       "gate fails, the report is still written and the exit code is 3.",
       "rlinsight profiles preset=memory 'gate.rules=[memory.peak_allocated_bytes<=70e9]'",
       "ci.md"},
      {"config",
       "how values are written, YAML files, choosing views, threads",
       {"preset", "config_path", "pipeline"},
       "A key on the command line wins over config_path, which wins over the default. If a key is given "
       "twice, the last value counts. Values follow Hydra: quotes, [a,b] for a list, null for the default, "
       "${other.key} and ${oc.env:NAME,default}. A view runs when preset names it or one of its keys is set. "
       "If no view is named, each looks for its own files.",
       "rlinsight profiles config_path=run.yaml --cfg",
       "configuration.md"},
  };
  return topics;
}

std::string help_lines(std::string_view mark, std::string_view text) {
  return wrapped(mark, text, kHelpColumns);
}

std::string help_overview() {
  std::string keys;
  for (const auto& [key, meaning] : kCommonKeys) keys += fmt::format("  {:<31}{}\n", key, meaning);
  std::string topics;
  for (const View& view : all_views()) topics += fmt::format("  {:<11}{}\n", view.name, view.help.summary);
  for (const SharedTopic& topic : shared_topics())
    topics += fmt::format("  {:<11}{}\n", topic.name, topic.summary);
  return fmt::format(kOverview, keys, topics);
}

std::string_view section_of(std::string_view key) { return key.substr(0, key.find('.')); }

std::string example_and_keys(std::string_view example, const std::vector<std::string>& sections,
                             std::string_view manual) {
  std::string out = fmt::format("\nExample:\n  {}\n\nKeys, with their defaults:\n", example);
  for (const config::Key& key : key_table().keys) {
    if (std::ranges::count(sections, section_of(key.name)) == 0) continue;
    out += fmt::format("  {}={}\n", key.name, key.fallback.empty() ? "null" : key.fallback);
    out += help_lines("      ", fmt::format("{} Takes {}.", key.help, config::accepted_values(key)));
  }
  return out + fmt::format("\nThe manual has more in docs/{}.\n", manual);
}

// "a.html, a.png (png)": in brackets is the value of VIEW.visualizer.type that asks for the file.
std::string written_files(const View& view) {
  const std::string key = fmt::format("{}.visualizer.type", view.name);
  std::vector<std::string> usual;
  std::vector<std::string> optional;
  for (const OutputName& output : view.outputs) {
    std::string name(output.pattern);
    if (const std::size_t digit = name.find("[0-9]"); digit != std::string::npos) name.erase(digit, 5);
    if (output.type.empty() || output.type == key_table().find(key)->fallback) {
      usual.push_back(name);
    } else {
      optional.push_back(fmt::format("{} ({})", name, output.type));
    }
  }
  const std::string always = joined(usual, ", ") + ", summary.json and summary.md.";
  return optional.empty() ? always : fmt::format("{} With {}: {}.", always, key, joined(optional, ", "));
}

std::string view_help(const View& view) {
  return fmt::format("{}: {}\n\n", view.name, view.help.summary) + help_lines("Reads:  ", view.help.reads) +
         help_lines("Writes: ", written_files(view)) +
         example_and_keys(view.help.example, {std::string(view.name)}, view.help.manual);
}

std::string shared_help(const SharedTopic& topic) {
  return fmt::format("{}: {}\n\n", topic.name, topic.summary) + help_lines("", topic.text) +
         example_and_keys(topic.example, topic.sections, topic.manual);
}

// That of the first key which has the word as its last name or as the start of a value: what_if, sql.
std::optional<std::string> section_with(const std::string& word) {
  const auto is_value = [&](const std::string& choice) {
    return word.size() > 2 && choice.starts_with(word);
  };
  for (const config::Key& key : key_table().keys) {
    const std::string_view name = key.name;
    if (name.ends_with("." + word) || (name.ends_with(".type") && std::ranges::any_of(key.choices, is_value)))
      return std::string(section_of(name));
  }
  return std::nullopt;
}

}  // namespace

std::string help_text(const std::string& topic) {
  if (topic.empty()) return help_overview();
  // A key or a section leads to the topic that lists it.
  std::vector<std::string> words = key_table().views;
  for (const SharedTopic& shared : shared_topics()) {
    words.emplace_back(shared.name);
    words.insert(words.end(), shared.sections.begin(), shared.sections.end());
  }
  std::string asked = lowercase(section_of(topic));
  if (std::ranges::count(words, asked) == 0) asked = section_with(asked).value_or(asked);
  const std::string word = nearest_word(asked, words);
  if (word != asked) {
    log::warning(fmt::format("there is no topic {}. The nearest is {}; rlinsight --help lists all.",
                             config::in_quotes(topic), word));
  }
  for (const SharedTopic& shared : shared_topics()) {
    if (shared.name == word || std::ranges::count(shared.sections, word) > 0) return shared_help(shared);
  }
  return view_help(*std::ranges::find(all_views(), word, &View::name));
}

}  // namespace rlinsight
