#include "rlinsight/report/report.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "rlinsight/base/problems.h"

namespace rlinsight {

std::string saving_text(const Saving& saving) {
  const auto text = [](Nanos time) { return time == 0 ? "0" : human_duration(time); };
  const std::string range = text(saving.least) + " to " + text(saving.most);
  if (!saving.expected) return saving.is_range() ? range : "an unknown time";
  if (saving.is_range())
    return (saving.is_limit ? "at best about " : "") + text(*saving.expected) + " (" + range + ")";
  return (saving.is_limit && saving.most > 0 ? "at most " : "") + text(*saving.expected);
}

bool lists(FindingCatalogue catalogue, const Finding& finding) {
  return std::ranges::find(catalogue, finding.kind) != catalogue.end();
}

std::vector<Finding> findings_in(FindingCatalogue catalogue, const std::vector<Finding>& findings) {
  std::vector<Finding> own;
  std::ranges::copy_if(findings, std::back_inserter(own),
                       [&](const Finding& one) { return lists(catalogue, one); });
  return own;
}

void add_diagnostics(Report& report, Diagnostics found) {
  std::set<std::pair<std::string, std::string>> problems_of_files;
  std::set<std::tuple<std::string, std::string, std::string>> sentences;
  for (const Diagnostic& one : report.diagnostics) {
    sentences.emplace(one.file, one.code, one.message);
    // Bad rows of two tables in one database are two losses.
    if (!one.file.empty() && one.code != problems::kBadRecord.code)
      problems_of_files.emplace(one.file, one.code);
  }
  for (Diagnostic& one : found) {
    if (!problems_of_files.contains({one.file, one.code}) &&
        sentences.emplace(one.file, one.code, one.message).second)
      report.diagnostics.push_back(std::move(one));
  }
}

void sort_report(Report& report) {
  std::ranges::stable_sort(report.diagnostics, [](const Diagnostic& left, const Diagnostic& right) {
    return std::tie(right.severity, left.file) < std::tie(left.severity, right.file);
  });
  std::ranges::stable_sort(report.findings, std::greater(), &Finding::worth);
}

}  // namespace rlinsight
