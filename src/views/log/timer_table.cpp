#include "timer_table.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "rlinsight/base/nearest.h"
#include "rlinsight/config/refusal.h"
#include "rlinsight/config/text_file.h"
#include "rlinsight/config/yaml_tree.h"

namespace rlinsight {
namespace embedded {
std::string_view timers_yaml();
}  // namespace embedded

namespace log_view {
namespace {

using config::YamlNode;

template <typename Value>
using Word = std::pair<std::string_view, Value>;

constexpr std::array<Word<Column Measures::*>, 19> kMeasureWords{{
    {"tokens", &Measures::tokens},
    {"response_tokens", &Measures::response_tokens},
    {"response_length", &Measures::response_length},
    {"longest_response", &Measures::longest_response},
    {"prompt_length", &Measures::prompt_length},
    {"sequence_length", &Measures::sequence_length},
    {"clipped_share", &Measures::clipped_share},
    {"generation_batches", &Measures::generation_batches},
    {"throughput", &Measures::throughput},
    {"mfu", &Measures::mfu},
    {"tflops", &Measures::tflops},
    {"device_memory", &Measures::device_memory},
    {"host_memory", &Measures::host_memory},
    {"mean_request", &Measures::mean_request},
    {"slowest_request", &Measures::slowest_request},
    {"mean_tools", &Measures::mean_tools},
    {"slowest_tools", &Measures::slowest_tools},
    {"trainer_idle", &Measures::trainer_idle},
    {"rollout_idle", &Measures::rollout_idle},
}};
constexpr std::array<Word<Use>, 6> kUseWords{{{"stage", Use::Stage},
                                              {"group", Use::Total},
                                              {"validation", Use::Validation},
                                              {"checkpoint", Use::Checkpoint},
                                              {"outside", Use::Outside},
                                              {"beside", Use::Beside}}};
constexpr std::array<Word<TokenKind>, 3> kTokenWords{
    {{"all", TokenKind::All}, {"response", TokenKind::Response}, {"none", TokenKind::None}}};
constexpr std::array<Word<bool>, 2> kFlagWords{{{"true", true}, {"false", false}}};

template <typename Row>
Row& row_named(std::vector<Row>& rows, const std::string& name) {
  const auto found = std::ranges::find(rows, name, &Row::name);
  return found != rows.end() ? *found : rows.emplace_back(Row{.name = name});
}

class TableFile {
 public:
  explicit TableFile(std::string_view file) : file_(file) {}

  void extend(TimerTable& table, const std::string& text) const {
    const YamlNode document = config::parse_yaml(text, file_);
    check_size(document);
    for (const YamlNode& node : document.children) {
      const auto same = std::ranges::find(table, lowercase(node.name),
                                          [](const Framework& one) { return lowercase(one.name); });
      Framework& framework = same == table.end() ? row_named(table, node.name) : *same;
      for (const YamlNode& field : entries_of(node)) read_framework_field(field, framework);
      check(framework, node);
    }
  }

 private:
  [[noreturn]] void refuse(const YamlNode& node, const std::string& message) const {
    config::refuse(config::place_of(node, file_), message);
  }

  [[noreturn]] void refuse_word(const YamlNode& node, const std::string& word,
                                const std::vector<std::string>& known) const {
    refuse(node, fmt::format("{} is not known here. Did you mean {}? It can be {}.", config::in_quotes(word),
                             nearest_word(word, known), joined(known, ", ")));
  }

  template <typename Value, std::size_t Count>
  [[nodiscard]] Value meaning(const YamlNode& node, const std::string& word,
                              const std::array<Word<Value>, Count>& words) const {
    std::vector<std::string> known;
    for (const auto& [name, value] : words) {
      if (name == lowercase(word)) return value;
      known.emplace_back(name);
    }
    refuse_word(node, word, known);
  }

  [[nodiscard]] const std::vector<YamlNode>& entries_of(const YamlNode& node) const {
    if (node.shape != YamlNode::Shape::Map && node.shape != YamlNode::Shape::Null)
      refuse(node, config::in_quotes(node.name) +
                       " takes keys, not a value. Write them on indented lines below it.");
    return node.children;
  }

  [[nodiscard]] std::string word_of(const YamlNode& node) const {
    if (!node.children.empty()) refuse(node, config::in_quotes(node.name) + " takes one value.");
    return node.shape == YamlNode::Shape::Null ? "" : node.text;
  }

  // A user's words come first, and so win.
  void add_words(const YamlNode& node, std::vector<std::string>& words) const {
    std::vector<std::string> own = config::scalars_of(node, node.name, file_);
    if (std::ranges::count(own, "") > 0) refuse(node, "a name is empty. Fill it in or remove it.");
    for (std::string& word : own) word = lowercase(word);
    words.insert(words.begin(), own.begin(), own.end());
  }

  void read_timer_field(const YamlNode& field, TimerRule& rule) const {
    const std::string name = lowercase(field.name);
    if (name == "stage") {
      rule.stage = word_of(field);
    } else if (name == "inside") {
      rule.inside = lowercase(word_of(field));
    } else if (name == "counts_as") {
      rule.use = meaning(field, word_of(field), kUseWords);
    } else if (name == "tokens") {
      rule.tokens = meaning(field, word_of(field), kTokenWords);
    } else if (name == "waits") {
      rule.is_wait = meaning(field, word_of(field), kFlagWords);
    } else if (name == "profile") {
      rule.profile = word_of(field);
    } else if (name == "if_large") {
      rule.if_large = word_of(field);
    } else if (name == "large_pct") {
      const std::int64_t pct = parse_integer(word_of(field)).value_or(0);
      if (pct < 1 || pct > 100) refuse(field, "large_pct takes a whole number from 1 to 100.");
      rule.large_share = static_cast<double>(pct) / 100;
    } else if (name == "functions") {
      add_words(field, rule.functions);
    } else {
      refuse_word(field, field.name,
                  {"stage", "inside", "counts_as", "tokens", "waits", "profile", "if_large", "large_pct",
                   "functions"});
    }
  }

  void read_framework_field(const YamlNode& field, Framework& framework) const {
    const std::string name = lowercase(field.name);
    if (name == "prefixes") {
      add_words(field, framework.prefixes);
    } else if (name == "suffix") {
      framework.suffix = lowercase(word_of(field));
    } else if (name == "total") {
      framework.total = lowercase(word_of(field));
    } else if (name == "not_timers") {
      add_words(field, framework.not_timers);
    } else if (name == "timers") {
      for (const YamlNode& timer : entries_of(field)) {
        TimerRule& rule = row_named(framework.timers, lowercase(timer.name));
        for (const YamlNode& one : entries_of(timer)) read_timer_field(one, rule);
      }
    } else if (name == "measures") {
      for (const YamlNode& measure : entries_of(field)) {
        static_cast<void>(meaning(measure, measure.name, kMeasureWords));
        add_words(measure, row_named(framework.measures, lowercase(measure.name)).keys);
      }
    } else {
      refuse_word(field, field.name, {"prefixes", "suffix", "total", "not_timers", "timers", "measures"});
    }
  }

  // They are searched one by one.
  void check_size(const YamlNode& document) const {
    constexpr std::size_t kMostEntries = 1000;
    std::size_t entries = 0;
    for (const YamlNode& framework : document.children) {
      for (const YamlNode& field : framework.children) {
        if (lowercase(field.name) == "timers") entries += field.children.size();
      }
      if (++entries > kMostEntries)
        refuse(framework, fmt::format("it has more than {} frameworks and timers. Keep those that you use.",
                                      with_commas(kMostEntries)));
    }
  }

  void check(const Framework& framework, const YamlNode& node) const {
    if (framework.prefixes.empty()) {
      refuse(node,
             config::in_quotes(framework.name) +
                 " is a new framework, and needs the prefixes of its timers, as in prefixes: [timing/].");
    }
    for (const TimerRule& rule : framework.timers) {
      std::size_t depth = 0;
      for (const TimerRule* at = &rule; at != nullptr; at = framework.rule_of(at->inside)) {
        if (++depth > framework.timers.size())
          refuse(node,
                 config::in_quotes(rule.name) + " lies inside itself. Remove one of the entries for inside.");
      }
    }
  }

  std::string_view file_;
};

bool measures_with(const Framework& framework, std::string_view lowercase_key) {
  return std::ranges::any_of(framework.measures, [&](const MeasureRule& rule) {
    return std::ranges::any_of(rule.keys, [&](const std::string& product) {
      return std::ranges::count(split(product, '*'), lowercase_key) > 0;
    });
  });
}

}  // namespace

std::optional<std::string> Framework::timer_in(std::string_view key) const {
  const std::string lower = lowercase(key);
  std::size_t start = 0;
  for (const std::string& prefix : prefixes) {
    if (lower.starts_with(prefix)) start = std::max(start, prefix.size());
  }
  if (start == 0 || start == key.size()) return std::nullopt;
  std::string timer = lower.substr(start);
  if (timer == total || rule_of(timer) != nullptr) return timer;
  const auto matches = [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), timer.c_str(), 0) == 0;
  };
  if (!timer.ends_with(suffix) || std::ranges::any_of(not_timers, matches)) return std::nullopt;
  return std::string(key.substr(start));
}

const TimerRule* Framework::rule_of(std::string_view timer) const {
  const auto found = std::ranges::find(timers, timer, &TimerRule::name);
  return found == timers.end() ? nullptr : &*found;
}

TimerTable builtin_timer_table() {
  TimerTable table;
  TableFile("configs/timers.yaml").extend(table, std::string(embedded::timers_yaml()));
  return table;
}

TimerTable load_timer_table(const Config& config) {
  constexpr std::string_view kKey = "log.parser.timer_table";
  TimerTable table = builtin_timer_table();
  if (config.has(kKey)) {
    const std::string path = config.text(kKey);
    TableFile(path).extend(table, config::read_text_file(path, kKey));
  }
  return table;
}

bool is_timer_key(const TimerTable& table, std::string_view key) {
  return std::ranges::any_of(table, [&](const Framework& one) { return one.timer_in(key).has_value(); });
}

bool is_measure_key(const TimerTable& table, std::string_view key) {
  return std::ranges::any_of(
      table, [lower = lowercase(key)](const Framework& one) { return measures_with(one, lower); });
}

const Framework* framework_of(const TimerTable& table, const std::vector<std::string>& keys) {
  const Framework* best = nullptr;
  std::size_t best_score = 0;
  for (const Framework& framework : table) {
    std::size_t timers = 0;
    std::size_t known = 0;
    for (const std::string& key : keys) {
      const auto timer = framework.timer_in(key);
      timers += timer ? 1 : 0;
      const bool is_known = timer ? *timer == framework.total || framework.rule_of(*timer) != nullptr
                                  : measures_with(framework, lowercase(key));
      known += is_known ? 1 : 0;
    }
    // Any program may log time/... or perf/..._time, so a framework with a list of timers must know a key.
    const bool fits = timers > 0 && (known > 0 || framework.timers.empty());
    if (!fits || timers + 4 * known <= best_score) continue;
    best_score = timers + 4 * known;
    best = &framework;
  }
  return best;
}

const Framework* framework_named(const TimerTable& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Framework::name);
  return found == table.end() ? nullptr : &*found;
}

Column& measure_named(Measures& measures, std::string_view name) {
  return measures.*std::ranges::find(kMeasureWords, name, &Word<Column Measures::*>::first)->second;
}

}  // namespace log_view
}  // namespace rlinsight
