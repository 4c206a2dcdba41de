#include "manual.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/text.h"
#include "rlinsight/draw/colormap.h"

namespace rlinsight::embedded {
std::string_view completion_script();
}  // namespace rlinsight::embedded

namespace rlinsight::manual {
namespace {

// The long flags, and each key with its equals sign.
std::vector<std::string> first_words(std::string_view help) {
  std::vector<std::string> words;
  for (std::string_view line : split(help, '\n')) {
    if (!line.starts_with("  -")) continue;
    line.remove_prefix(line.find("--"));
    words.emplace_back(line.substr(0, line.find(' ')));
  }
  for (const config::Key& key : key_table().keys) words.push_back(std::string(key.name) + '=');
  return words;
}

// The first word of each line in that paragraph of the help.
std::vector<std::string> help_topics(std::string_view help) {
  help.remove_prefix(help.find("\nTopics"));
  std::vector<std::string> topics;
  for (const std::string_view line : split(help.substr(0, help.find("\n\n")), '\n')) {
    if (line.starts_with("  ")) topics.emplace_back(split(trimmed(line), ' ').front());
  }
  return topics;
}

// How completion.sh treats the value, then the candidates. Empty when there is nothing to offer.
std::string values_of(const config::Key& key) {
  using enum config::Kind;
  if (key.kind == Path || key.kind == Paths) return "path";
  if (key.kind == Flag) return "one true false";
  if (key.name.ends_with(".cmap")) return "one " + joined(colormap_names(), " ");
  if (key.choices.empty()) return {};
  return (config::takes_list(key.kind) ? "list " : "one ") + joined(key.choices, " ");
}

}  // namespace

std::string bash_completion(std::string_view help) {
  std::string out(embedded::completion_script());
  out += "\n_rlinsight_words() { echo '" + joined(first_words(help), " ") + "'; }\n";
  out += "\n_rlinsight_values() {\n  case $1 in\n    --output) echo path ;;\n";
  out += "    --help) echo 'one " + joined(help_topics(help), " ") + "' ;;\n";
  for (const config::Key& key : key_table().keys) {
    const std::string values = values_of(key);
    if (!values.empty())
      out.append("    ").append(key.name).append(") echo '").append(values).append("' ;;\n");
  }
  return out + "  esac\n}\n";
}

}  // namespace rlinsight::manual
