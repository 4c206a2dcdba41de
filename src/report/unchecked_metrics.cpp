#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/report/gates.h"

namespace rlinsight {

void fail_if_unchecked(const GateRule& rule, const UncheckedMetrics& unchecked, GateResult& result) {
  const bool wants_null = std::holds_alternative<std::monostate>(rule.limit);
  const bool wants_none = rule.relation == Relation::Equal && (wants_null || rule.limit == GateValue(0.0));
  const bool wants_little = rule.relation == Relation::AtMost || rule.relation == Relation::Below;
  if (!result.passed || !(wants_none || wants_little) || rule.path.front().key != unchecked.member) return;
  const auto last =
      std::ranges::find(rule.path.rbegin(), rule.path.rend(), PathStep::Kind::Key, &PathStep::kind);
  if (last == rule.path.rend() || std::ranges::count(unchecked.fields, last->key) == 0) return;
  result.passed = false;
  result.message = fmt::format("{} could not be judged: {}.", rule.metric, unchecked.reason);
}

}  // namespace rlinsight
