// A filter with a misspelt word matches no row, and so passes a rule that counts rows. The schema of
// summary.json has the words that a filter can use.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "rlinsight/base/error.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/gates.h"

namespace rlinsight {
namespace embedded {
std::string_view summary_schema();
}  // namespace embedded

namespace {

// "integer or null".
std::string type_words(const nlohmann::json& field) {
  const nlohmann::json& type = field.at("type");
  return type.is_string() ? type.get<std::string>() : joined(type.get<std::vector<std::string>>(), " or ");
}

class WordChecker {
 public:
  WordChecker(const GateRule& rule, const StageTable& stages) : rule_(rule), stages_(stages) {}

  void check() const {
    const Node* node = &schema_;
    std::string_view key;
    for (const PathStep& step : rule_.path) {
      if (step.kind == PathStep::Kind::Count) return;
      if (step.kind == PathStep::Kind::Where) {
        check_filter(rows_of(*node), step);
        continue;
      }
      node = inside(*node, step);
      // The rule then fails, and says what the summary has.
      if (node == nullptr) return;
      key = step.key;
    }
    if (const auto* word = std::get_if<std::string>(&rule_.limit)) check_value(rows_of(*node), key, *word);
  }

 private:
  using Node = nlohmann::json;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error(fmt::format("gate.rules: in '{}', {}.", rule_.text, cause), ExitCode::Usage);
  }

  [[nodiscard]] const Node& resolved(const Node& node) const {
    return node.contains("$ref") ? schema_.at(Node::json_pointer(node["$ref"].get<std::string>().substr(1)))
                                 : node;
  }

  [[nodiscard]] const Node& rows_of(const Node& node) const {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every node is part of schema_
    return node.contains("items") ? resolved(node["items"]) : node;
  }

  [[nodiscard]] const Node* inside(const Node& node, const PathStep& step) const {
    const Node& row = rows_of(node);
    if (&row != &node && (step.kind == PathStep::Kind::Every || parse_integer(step.key))) return &row;
    if (row.contains("properties") && row["properties"].contains(step.key))
      return &resolved(row["properties"][step.key]);
    return row.contains("additionalProperties") ? &resolved(row["additionalProperties"]) : nullptr;
  }

  void check_filter(const Node& row, const PathStep& filter) const {
    if (!row.contains("properties")) return;
    const Node& members = row["properties"];
    if (members.contains(filter.key))
      return check_value(rows_of(resolved(members[filter.key])), filter.key, filter.value);
    std::vector<std::string> keys;
    for (auto member = members.begin(); member != members.end(); ++member) keys.push_back(member.key());
    refuse(fmt::format("the rows have no {}. Did you mean {}? They have {}", filter.key,
                       nearest_word(filter.key, keys), joined(keys, ", ")));
  }

  void check_value(const Node& field, std::string_view key, const std::string& value) const {
    if (key == "stage" && stages_.stage_of(value) != value)
      refuse(fmt::format("{} is a role. Write its stage, {}", value, stages_.stage_of(value)));
    // A list that later releases extend is given as examples, so that their summaries still fit.
    std::vector<std::string> words;
    for (const Node& word : field.value("enum", field.value("examples", Node::array())))
      words.push_back(word.is_string() ? word.get<std::string>() : word.dump());
    if (!words.empty() && std::ranges::count(words, value) == 0) {
      const std::string nearest = nearest_word(value, words);
      const bool is_near = 2 * edit_distance(lowercase(value), nearest) <= value.size();
      refuse(fmt::format("{} is never {}. {}It can be {}", key, value,
                         is_near ? "Did you mean " + nearest + "? " : "",
                         shortened(joined(words, ", "), 300)));
    }
    const std::string types = field.value("type", Node("string")).dump();
    if (contains(types, "string")) return;
    const Node parsed = Node::parse(value, nullptr, false);
    const bool is_number = parsed.is_number() && (contains(types, "integer") || contains(types, "number"));
    if (!is_number && (parsed.is_discarded() || !contains(types, parsed.type_name())))
      refuse(fmt::format("{} is never {}. Its type is {}", key, value, type_words(field)));
  }

  const GateRule& rule_;
  const StageTable& stages_;
  Node schema_ = Node::parse(embedded::summary_schema());
};

}  // namespace

void check_gate_words(const GateRule& rule, const StageTable& stages) { WordChecker(rule, stages).check(); }

}  // namespace rlinsight
