#pragma once

#include <string>
#include <vector>

#include "rlinsight/model/report.h"

// The outputs of every run.
namespace rlinsight {

inline constexpr int kSummaryFormat = 1;

std::string summary_json(const Report& report);
std::string summary_markdown(const Report& report);
std::string summary_for_terminal(const Report& report);

struct PageLink {
  std::string file;
  std::string description;
};
std::string index_html(const Report& report, const std::vector<PageLink>& links);

}  // namespace rlinsight
