#include <fmt/format.h>

#include "rlinsight/app/keys.h"
#include "rlinsight/config/config.h"
#include "rlinsight/config/keys.h"
#include "values.h"

namespace rlinsight {
namespace {

constexpr std::string_view kHelpEnding = R"(
Precedence, in any order of arguments: defaults < preset < config_path < key=value (the last wins).
Values follow Hydra: quotes, [a,b], null for the default, ${other.key} and ${oc.env:NAME,default}.
A view runs when preset names it or one of its keys is set. With none named, each looks for its own files.

Examples:
  rlinsight input.path=./profiles output.path=./report
  rlinsight input.path=./profiles input.rank_list=0-7 timeline.visualizer.type=html,png
  rlinsight input.path=./new baseline.path=old/summary.json baseline.max_regression_pct=5
  rlinsight input.path=./profiles 'gate.rules=[timeline.stages.actor_update.wall_ms<=5000]'
  rlinsight config_path=run.yaml timeline.parser.type=torch --cfg
)";

std::string_view default_text(const config::Key& key) { return key.fallback.empty() ? "null" : key.fallback; }

}  // namespace

std::string key_reference() {
  std::string out = "| Key | Default | Takes | Meaning |\n|---|---|---|---|\n";
  for (const config::Key& key : key_table().keys) {
    out += fmt::format("| `{}` | `{}` | {} | {} |\n", key.name, default_text(key), accepted_values(key),
                       key.help);
  }
  return out;
}

std::string keys_help() {
  std::string out = "Keys, with their defaults:\n";
  for (const config::Key& key : key_table().keys) {
    out += fmt::format("  {:<39} {}\n      {}\n", fmt::format("{}={}", key.name, default_text(key)),
                       config::accepted_values(key), key.help);
  }
  return out.append(kHelpEnding);
}

}  // namespace rlinsight
