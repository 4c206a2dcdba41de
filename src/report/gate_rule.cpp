#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/gates.h"

namespace rlinsight {
namespace {

class RuleParser {
 public:
  explicit RuleParser(std::string_view text) : text_(text), rest_(trimmed(text)) {}

  GateRule parse() {
    GateRule rule{std::string(text_)};
    const char* const start = rest_.data();
    rule.path.push_back(member());
    while (rest_.starts_with('.') || rest_.starts_with('[')) {
      if (rule.path.back().kind == PathStep::Kind::Count) refuse("nothing can follow the count #");
      if (take(".")) {
        rule.path.push_back(member());
      } else {
        brackets(rule.path);
      }
    }
    rule.metric = trimmed({start, rest_.data()});
    rule.relation = relation();
    rule.limit = limit(rule.relation == Relation::Equal || rule.relation == Relation::Unequal);
    return rule;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error(fmt::format("gate.rules: cannot read '{}': {}. A rule looks like "
                            "'timeline.stages.actor_update.wall_ms<=5000'.",
                            text_, cause),
                ExitCode::Usage);
  }

  bool take(std::string_view word) {
    const bool present = rest_.starts_with(word);
    if (present) rest_.remove_prefix(word.size());
    return present;
  }

  bool at_quote() {
    rest_ = trimmed(rest_);
    return rest_.starts_with('"') || rest_.starts_with('\'');
  }

  // Quoted text, or bare text up to one of `stops`.
  std::string word(std::string_view stops, std::string_view what) {
    const bool quoted = at_quote();
    const std::size_t end =
        quoted ? rest_.find(rest_.front(), 1) : std::min(rest_.find_first_of(stops), rest_.size());
    if (end == std::string_view::npos) refuse("a quote is not closed");
    const std::string_view found = quoted ? rest_.substr(1, end - 1) : trimmed(rest_.substr(0, end));
    if (found.empty() && !quoted) refuse(fmt::format("{} is missing", what));
    rest_ = trimmed(rest_.substr(end + (quoted ? 1 : 0)));
    return std::string(found);
  }

  PathStep member() {
    const bool quoted = at_quote();
    std::string key = word(".[]<>=!", "a name in the metric");
    if (!quoted && (key == "#" || key == "*"))
      return {key == "#" ? PathStep::Kind::Count : PathStep::Kind::Every};
    return {PathStep::Kind::Key, std::move(key)};
  }

  // [key=value,...], [3], [*] or ["a key"].
  void brackets(std::vector<PathStep>& path) {
    take("[");
    for (bool more = true; more; more = take(",")) {
      const bool quoted = at_quote();
      std::string key = word("=,]<>!", "the name in brackets");
      if (take("==") || take("=")) {
        path.push_back({PathStep::Kind::Where, std::move(key), word(",]", "the value in brackets")});
      } else {
        path.push_back({key == "*" && !quoted ? PathStep::Kind::Every : PathStep::Kind::Key, std::move(key)});
      }
    }
    if (!take("]")) refuse("brackets hold key=value pairs, an index or *, and end with ]");
    rest_ = trimmed(rest_);
  }

  Relation relation() {
    constexpr std::array<std::pair<std::string_view, Relation>, 6> kRelations{{{"<=", Relation::AtMost},
                                                                               {">=", Relation::AtLeast},
                                                                               {"==", Relation::Equal},
                                                                               {"!=", Relation::Unequal},
                                                                               {"<", Relation::Below},
                                                                               {">", Relation::Above}}};
    for (const auto& [symbol, meaning] : kRelations) {
      if (take(symbol)) return meaning;
    }
    refuse("the metric must be followed by <=, <, >=, >, == or !=");
  }

  GateValue limit(bool any_type) {
    const bool quoted = at_quote();
    std::string text = word("<>=!", "the limit");
    if (!rest_.empty()) refuse("a rule has one comparison; write two rules for a range");
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text.data() + text.size(), number);
    if (!quoted && error == std::errc() && end == text.data() + text.size() && std::isfinite(number))
      return number;
    // "5s" is a mistake, not a name.
    if (!any_type || (!quoted && error != std::errc::invalid_argument)) {
      refuse(fmt::format(
          "the limit '{}' is not a number; write it in the metric's own unit, without a suffix or separators",
          text));
    }
    if (quoted) return text;
    if (lowercase(text) == "null") return std::monostate();
    if (lowercase(text) == "true" || lowercase(text) == "false") return lowercase(text) == "true";
    return text;
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

GateRule parse_gate_rule(std::string_view text) { return RuleParser(text).parse(); }

}  // namespace rlinsight
