#pragma once

#include <string>
#include <variant>
#include <vector>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/report/finding.h"
#include "rlinsight/report/logged_steps.h"

namespace rlinsight {

using GateValue = std::variant<std::monostate, double, bool, std::string>;  // monostate is null

struct GateResult {
  std::string rule;
  GateValue value;
  bool passed = false;
  std::string message;  // the metric, its value and the limit
};

// The pages of a report link to each other.
struct ReportPage {
  std::string view;  // as in its heading
  std::string file;
};

// What all views add to, and every output shows. A view keeps its own results: see ViewResult.
struct Report {
  Diagnostics diagnostics;        // once all views have run, losses first
  std::vector<Finding> findings;  // once all views have run, by their worth
  std::vector<Unjudged> unjudged;
  std::vector<GateResult> gates;
  StepLink link;
  std::vector<ReportPage> pages;  // once all views have run, those that will be written
};

// Adds what one view found. Two views can meet the same damage, as in a dump.json that both use, and a
// file's problem is then listed once.
void add_diagnostics(Report& report, Diagnostics found);

// Diagnostics by severity and then by file; findings by saving or else cost, with those that have neither
// last.
void sort_report(Report& report);

}  // namespace rlinsight
