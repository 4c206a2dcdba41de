#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/stage_table.h"
#include "rlinsight/report/report.h"

namespace rlinsight {

struct PathStep {
  enum class Kind : std::uint8_t { Key, Every, Count, Where };
  Kind kind = Kind::Key;
  std::string key;    // Key: a member or an index. Where: the member to test
  std::string value;  // Where
};

enum class Relation : std::uint8_t { AtMost, Below, AtLeast, Above, Equal, Unequal };

// "findings[kind=straggler].cost_ms<=5000".
struct GateRule {
  std::string text;
  std::string metric;
  std::vector<PathStep> path;
  Relation relation = Relation::AtMost;
  GateValue limit;
};

// Throws Error with ExitCode::Usage, saying what is wrong and where.
GateRule parse_gate_rule(std::string_view text);

// Throws Error with ExitCode::Usage if the rule filters by a word that no summary can hold.
void check_gate_words(const GateRule& rule, const StageTable& stages);

// The rule of the gate that baseline.max_regression_pct sets.
std::string regression_rule(double max_pct);

struct ViewsKind {
  std::string view;
  const FindingKind* kind = nullptr;
};

// Fields of summary.json that say "none" or "little" without having seen everything.
struct UncheckedMetrics {
  std::string_view member;               // of the top-level object
  std::vector<std::string_view> fields;  // at any depth below it
  std::string reason;                    // a clause
};

// What tells a rule that holds from one that has checked nothing.
struct GateScope {
  const StageTable& stages;
  std::vector<ViewsKind> kinds;  // of all views
  std::vector<Unjudged> unjudged;
  std::vector<UncheckedMetrics> unchecked;
};

// Where a path matches several values, all must pass, and the result has the worst.
std::vector<GateResult> check_gates(const std::vector<GateRule>& rules, std::string_view summary_json,
                                    const GateScope& scope);

}  // namespace rlinsight
