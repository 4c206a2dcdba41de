#include "rlinsight/report/gates.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "gate_doubts.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

using SummaryNode = nlohmann::json;

// Walks a path. The selection is one node, or several once a filter, a * or a list has fanned it out.
class Selection {
 public:
  explicit Selection(const SummaryNode& root) : nodes_{&root} {}

  // Returns why the step cannot be taken, if it cannot.
  std::optional<std::string> follow(const PathStep& step) {
    const bool at_list = !fanned_out_ && nodes_.front()->is_array();
    const auto index = step.kind == PathStep::Kind::Key ? parse_integer(step.key) : std::nullopt;
    if (step.kind == PathStep::Kind::Count) return count();
    if (index && (at_list || after_filter_)) return pick(*index);
    const bool filters_again = after_filter_ && step.kind == PathStep::Kind::Where;
    after_filter_ = step.kind == PathStep::Kind::Where;
    if (step.kind == PathStep::Kind::Every) return open_all(true);
    if (!index && !filters_again) open_all(false);
    return step.kind == PathStep::Kind::Where ? filter(step) : descend(step.key, index);
  }

  // A list of values at the path's end stands for each of them.
  const std::vector<const SummaryNode*>& values() {
    open_all(false);
    return nodes_;
  }

 private:
  std::nullopt_t open_all(bool objects_too) {
    std::vector<const SummaryNode*> inner;
    for (const SummaryNode* node : nodes_) {
      if (node->is_array() || (objects_too && node->is_object())) {
        fanned_out_ = true;
        for (const SummaryNode& element : *node) inner.push_back(&element);
      } else {
        inner.push_back(node);
      }
    }
    nodes_ = std::move(inner);
    return std::nullopt;
  }

  std::optional<std::string> count() {
    if (!fanned_out_ && !nodes_.front()->is_structured()) return "only a list or an object can be counted";
    count_ = fanned_out_ ? nodes_.size() : nodes_.front()->size();
    nodes_ = {&count_};
    return std::nullopt;
  }

  std::optional<std::string> pick(std::int64_t index) {
    if (!after_filter_) open_all(false);
    const std::int64_t size = std::ssize(nodes_);
    if (index < -size || index >= size) return fmt::format("the list has {}", counted(nodes_.size(), "row"));
    nodes_ = {nodes_[static_cast<std::size_t>(index < 0 ? index + size : index)]};
    fanned_out_ = after_filter_ = false;
    return std::nullopt;
  }

  static std::string missing(const SummaryNode& node, const std::string& key) {
    std::vector<std::string> keys;
    for (auto member = node.begin(); node.is_object() && member != node.end(); ++member)
      keys.push_back(member.key());
    return fmt::format("there is no {}{}", key,
                       keys.empty() ? "" : ", only " + shortened(joined(keys, ", "), 300));
  }

  // A misspelt key would otherwise match no row, and pass a rule that counts them.
  std::optional<std::string> filter(const PathStep& step) {
    if (!nodes_.empty() && !nodes_.front()->contains(step.key)) return missing(*nodes_.front(), step.key);
    fanned_out_ = true;
    SummaryNode wanted = SummaryNode::parse(step.value, nullptr, false);
    if (wanted.is_discarded()) wanted = step.value;
    std::erase_if(nodes_, [&](const SummaryNode* row) {
      const auto member = row->find(step.key);
      return member == row->end() || *member != (member->is_string() ? SummaryNode(step.value) : wanted);
    });
    return std::nullopt;
  }

  std::optional<std::string> descend(const std::string& key, std::optional<std::int64_t> index) {
    std::vector<const SummaryNode*> inner;
    for (const SummaryNode* node : nodes_) {
      if (node->contains(key)) inner.push_back(&node->at(key));
      if (node->is_array() && index >= 0 && index < std::ssize(*node))
        inner.push_back(&node->at(static_cast<std::size_t>(index.value_or(0))));
    }
    if (inner.empty()) return nodes_.empty() ? "no row matches" : missing(*nodes_.front(), key);
    nodes_ = std::move(inner);
    return std::nullopt;
  }

  std::vector<const SummaryNode*> nodes_;
  SummaryNode count_;
  bool fanned_out_ = false;
  bool after_filter_ = false;
};

GateValue gate_value_of(const SummaryNode& node) {
  if (node.is_number()) return node.get<double>();
  if (node.is_boolean()) return node.get<bool>();
  if (node.is_null()) return std::monostate();
  return node.is_string() ? node.get<std::string>() : shortened(node.dump(), 200);
}

std::string gate_value_text(const GateValue& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "null";
}

// To four digits, or as many more as keep the whole part, and the value on its side of the limit.
GateValue rounded_for_message(const GateValue& value, const GateValue& limit) {
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return value;
  const int whole_digits = static_cast<int>(std::log10(std::max(std::abs(*number), 1.0))) + 1;
  for (int digits = std::max(4, whole_digits); digits < 17; ++digits) {
    const std::string text = fmt::format("{:.{}g}", *number, digits);
    double rounded = *number;
    std::from_chars(text.data(), text.data() + text.size(), rounded);
    if ((GateValue(rounded) <=> limit) == (value <=> limit)) return rounded;
  }
  return value;
}

bool gate_holds(const GateValue& value, const GateRule& rule) {
  // A value of another type than the limit's is a missing metric, except where the rule is about null.
  if (value.index() != rule.limit.index() && !std::holds_alternative<std::monostate>(rule.limit))
    return false;
  switch (rule.relation) {
    case Relation::AtMost:
      return value <= rule.limit;
    case Relation::Below:
      return value < rule.limit;
    case Relation::AtLeast:
      return value >= rule.limit;
    case Relation::Above:
      return value > rule.limit;
    case Relation::Equal:
      return value == rule.limit;
    case Relation::Unequal:
      return value != rule.limit;
  }
  return false;
}

GateResult check_gate(const GateRule& rule, const SummaryNode& summary, const GateScope& scope) {
  const auto missing = [&](std::string_view why) {
    return GateResult{rule.text, {}, false, fmt::format("{} is not in the summary: {}.", rule.metric, why)};
  };
  Selection selection(summary);
  for (const PathStep& step : rule.path) {
    if (const auto why = selection.follow(step)) return missing(*why);
  }
  std::vector<GateValue> values;
  for (const SummaryNode* node : selection.values()) values.push_back(gate_value_of(*node));
  if (values.empty()) return missing("no row matches");

  const bool low_is_bad = rule.relation == Relation::AtLeast || rule.relation == Relation::Above;
  const GateValue& worst =
      *std::ranges::max_element(values, [&](const GateValue& left, const GateValue& right) {
        if (gate_holds(left, rule) != gate_holds(right, rule)) return gate_holds(left, rule);
        return low_is_bad ? right < left : left < right;
      });
  constexpr std::array<std::string_view, 6> kWords{"at most ", "below ", "at least ",
                                                   "above ",   "",       "other than "};
  const bool passed = gate_holds(worst, rule);
  if (const auto why = passed ? why_unchecked(rule, summary, scope) : std::nullopt)
    return {rule.text, {}, false, fmt::format("{} cannot be judged: {}.", rule.metric, *why)};
  return {rule.text, worst, passed,
          fmt::format("{} is {}{}, {} must be {}{}.", rule.metric,
                      gate_value_text(rounded_for_message(worst, rule.limit)),
                      values.size() > 1 ? fmt::format(" (the worst of {})", values.size()) : "",
                      passed ? "and" : "but", kWords.at(static_cast<std::size_t>(rule.relation)),
                      gate_value_text(rule.limit))};
}

}  // namespace

std::string regression_rule(double max_pct) { return fmt::format("baseline.max_regression_pct={}", max_pct); }

std::vector<GateResult> check_gates(const std::vector<GateRule>& rules, std::string_view summary_json,
                                    const GateScope& scope) {
  const SummaryNode summary = SummaryNode::parse(summary_json);
  std::vector<GateResult> results;
  results.reserve(rules.size());
  for (const GateRule& rule : rules) results.push_back(check_gate(rule, summary, scope));
  return results;
}

}  // namespace rlinsight
