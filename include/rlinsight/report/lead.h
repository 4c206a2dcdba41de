#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rlinsight/report/finding.h"

// What a report opens on: what changed, how long a step takes, what to fix, and one picture as proof.
// web/lead.ts draws it, for the view's page and for index.html. A finding is named by its index among the
// view's stories.
namespace rlinsight {

// A few horizontal bars on one scale. All strings are plain text.
struct BarChart {
  struct Bar {
    std::string label;
    double value = 0;
    double rest = 0;   // a fainter part after the value, such as the wait after the work
    std::string text;  // "3.21 s"
    bool is_marked = false;
  };

  std::string title;
  std::string value_name;  // for the legend, which is left out unless both are set
  std::string rest_name;
  std::vector<Bar> bars;  // none for no chart
};

struct Fix {
  std::string words;
  Saving saving;                       // per step, after the fixes before it
  Nanos remaining = 0;                 // of the step
  bool remains_at_most = false;        // a saving so far is only a range, and its least was taken off
  std::optional<std::size_t> finding;  // that it cures
};

// A stage, a step or a run against the baseline.
struct ChangeRow {
  std::string name;
  double baseline = 0;  // in nanoseconds, per step or per token
  double current = 0;
  bool regressed = false;
};

struct Lead {
  std::string change;              // "The step takes 602 ms longer than in healthy (+5.6%)."
  std::vector<ChangeRow> changes;  // those that matter most, first
  std::string subject;             // "The mean step"
  Nanos time = 0;
  std::string caveat;  // "without validation and checkpoints"
  std::vector<Fix> plan;
  BarChart picture;
  std::optional<std::size_t> finding;  // that the picture proves
};

// "The mean step takes 20.0 s, without validation and checkpoints."
std::string time_sentence(const Lead& lead);

// For the block "lead" of a page.
std::string lead_json(const Lead& lead);

}  // namespace rlinsight
