#include "gate_doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace gate_doubts {
namespace {

using Node = nlohmann::json;
using Doubt = std::optional<std::string>;

// Every value that a member called `key` has. The members of an object "stages" are values of "stage".
// NOLINTNEXTLINE(misc-no-recursion): a summary is shallow
void collect_values(const Node& node, const std::string& key, std::set<std::string>& values) {
  if (!node.is_structured()) return;
  for (const Node& inner : node) collect_values(inner, key, values);
  if (const auto own = node.find(key); own != node.end() && own->is_primitive())
    values.insert(own->is_string() ? own->get<std::string>() : own->dump());
  if (const auto named = node.find(key + "s"); named != node.end() && named->is_object()) {
    for (auto member = named->begin(); member != named->end(); ++member) values.insert(member.key());
  }
}

std::set<std::string> values_in(const Node& summary, const std::vector<std::string>& views,
                                const std::string& key) {
  std::set<std::string> values;
  for (const std::string& view : views) {
    if (summary.contains(view)) collect_values(summary[view], key, values);
  }
  return values;
}

std::string absence(const PathStep& filter, const std::set<std::string>& present) {
  std::vector<std::string> words(present.begin(), present.end());
  std::erase(words, "null");
  const bool suggests = !words.empty() && !parse_integer(filter.value);
  return fmt::format("this run has no {} {}{}", filter.key, filter.value,
                     suggests ? "; the nearest is " + nearest_word(filter.value, words) : "");
}

std::optional<std::string> filter_on(const GateRule& rule, std::string_view key) {
  const auto found = std::ranges::find_if(
      rule.path, [&](const PathStep& step) { return step.kind == PathStep::Kind::Where && step.key == key; });
  return found == rule.path.end() ? std::nullopt : std::optional(found->value);
}

Doubt why_unjudged(const ViewsKind& kind, const std::optional<std::string>& stage, const GateScope& scope) {
  const auto found = std::ranges::find_if(scope.unjudged, [&](const Unjudged& one) {
    return one.kind == kind.kind && (!one.stage || (stage ? one.stage == stage : !one.does_not_apply));
  });
  return found == scope.unjudged.end() ? Doubt() : found->reason;
}

Doubt about_places(const GateRule& rule, const Node& summary, const std::vector<std::string>& judges) {
  for (const PathStep& step : rule.path) {
    const bool names_place = step.key == "stage" || step.key == "rank" || step.key == "replica";
    if (step.kind != PathStep::Kind::Where || !names_place || step.value == "null") continue;
    const std::set<std::string> present = values_in(summary, judges, step.key);
    if (!present.contains(step.value)) return absence(step, present);
  }
  return std::nullopt;
}

// A rule that names no kind is about whatever could be judged.
Doubt about_findings(const GateRule& rule, const Node& summary, const GateScope& scope) {
  const std::optional<std::string> name = filter_on(rule, "kind");
  std::vector<std::string> judges;
  std::vector<std::string> absent;
  Doubt doubt;
  for (const ViewsKind& kind : scope.kinds) {
    if (name && kind.kind->name != *name) continue;
    if (!summary.contains(kind.view)) {
      absent.push_back(kind.view);
      continue;
    }
    const Doubt own = why_unjudged(kind, filter_on(rule, "stage"), scope);
    if (!own && std::ranges::count(judges, kind.view) == 0) judges.emplace_back(kind.view);
    if (!doubt) doubt = own;
  }
  if (!doubt && !absent.empty())
    doubt = fmt::format("the {0} view did not run. Give it its files, and add {0} to preset",
                        joined(absent, " or "));
  if (judges.empty()) return name && doubt ? doubt : "this input allows no kind of finding";
  // A stage that was missed is another matter than a kind that the input does not allow.
  for (const Unjudged& one : scope.unjudged) {
    if (!name && one.stage && !one.does_not_apply &&
        filter_on(rule, "stage").value_or(*one.stage) == one.stage)
      return one.reason;
  }
  return about_places(rule, summary, judges);
}

Doubt about_metrics(const GateRule& rule, const GateScope& scope) {
  const bool wants_none =
      rule.relation == Relation::Equal &&
      (rule.limit == GateValue() || rule.limit == GateValue(0.0) || rule.limit == GateValue(false));
  const bool wants_little = rule.relation == Relation::AtMost || rule.relation == Relation::Below;
  if (!wants_none && !wants_little) return std::nullopt;
  const auto last =
      std::ranges::find(rule.path.rbegin(), rule.path.rend(), PathStep::Kind::Key, &PathStep::kind);
  for (const UncheckedMetrics& one : scope.unchecked) {
    if (last != rule.path.rend() && rule.path.front().key == one.member &&
        std::ranges::count(one.fields, last->key) > 0)
      return one.reason;
  }
  return std::nullopt;
}

// A rule may require that a known stage is absent.
Doubt about_names(const GateRule& rule, const Node& summary, const GateScope& scope) {
  for (const PathStep& step : rule.path) {
    if (step.kind != PathStep::Kind::Where || step.value == "null") continue;
    const std::set<std::string> present = values_in(summary, {rule.path.front().key}, step.key);
    if (present.contains(step.value)) continue;
    const bool is_unknown_stage =
        (step.key == "stage" || step.key == "role") && !scope.stages.names_stage(step.value);
    const auto differs_in_case = [&](const std::string& word) {
      return lowercase(word) == lowercase(step.value);
    };
    if (is_unknown_stage || std::ranges::any_of(present, differs_in_case)) return absence(step, present);
  }
  return std::nullopt;
}

}  // namespace
}  // namespace gate_doubts

std::optional<std::string> why_unchecked(const GateRule& rule, const nlohmann::json& summary,
                                         const GateScope& scope) {
  // What was found stays found, whatever else could not be looked at.
  const bool is_lower_bound = rule.relation == Relation::AtLeast || rule.relation == Relation::Above;
  if (rule.path.back().kind == PathStep::Kind::Count && is_lower_bound) return std::nullopt;
  if (auto doubt = gate_doubts::about_metrics(rule, scope)) return doubt;
  return rule.path.front().key == "findings" ? gate_doubts::about_findings(rule, summary, scope)
                                             : gate_doubts::about_names(rule, summary, scope);
}

}  // namespace rlinsight
