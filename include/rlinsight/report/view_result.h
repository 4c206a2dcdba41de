#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/io/json_writer.h"
#include "rlinsight/io/output_file.h"
#include "rlinsight/report/gates.h"
#include "rlinsight/report/lead.h"
#include "rlinsight/report/report.h"
#include "rlinsight/report/section.h"

namespace rlinsight {

// One file of the report. Its content is made last, when the report has every view's findings and the gates.
struct Output {
  std::string file;
  std::string description;  // for index.html; empty leaves it out
  std::function<std::string(const Report& report)> bytes;
  // In place of `bytes`, for a file too large to hold. Such outputs are written first, one at a time, so that
  // the damage which they return is in the report.
  std::function<Diagnostics(OutputFile& out)> stream;
};

// What one view found, in a line: "Memory of run7 (synthetic): a peak of 18.76 GiB."
struct Headline {
  std::string_view view;  // as in its page's heading
  std::string_view page;  // the file that index.html links it to
  std::string title;      // the name of the input
  bool synthetic = false;
  std::string figures;  // without a full stop
};

// A member of summary.json's top-level object.
struct SummaryMember {
  std::string_view key;
  std::function<void(JsonWriter& json)> write;
};

// What a view that ran contributes to the report. The functions share the ownership of its data.
struct ViewResult {
  Headline headline;
  std::optional<Lead> lead;        // of a view that knows steps
  FindingCatalogue finding_kinds;  // the pipeline copies them from the view's row
  std::vector<SummaryMember> json;
  std::vector<Section> sections;  // of summary.md and the terminal
  std::vector<Output> outputs;    // the terminal names the first
  bool has_hints = false;         // its sections point at something that is no finding, such as a hot spot
  std::vector<UncheckedMetrics> unchecked;
};

}  // namespace rlinsight
