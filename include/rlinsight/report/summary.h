#pragma once

#include <span>
#include <string>
#include <vector>

#include "rlinsight/report/view_result.h"

// The outputs of every run.
namespace rlinsight {

inline constexpr int kSummaryFormat = 1;

// The members saving_ms, least_saving_ms and most_saving_ms.
void write_saving(JsonWriter& json, const std::optional<Saving>& saving);

// The one that the report opens on. Of the views that know steps, the last knows most. It can be null.
const ViewResult* leading_view(std::span<const ViewResult> views);

std::string summary_json(const Report& report, std::span<const ViewResult> views);
std::string summary_markdown(const Report& report, std::span<const ViewResult> views);
std::string summary_for_terminal(const Report& report, std::span<const ViewResult> views);

// Broken into lines, of which the first starts with `mark` and the others are indented as far.
std::string wrapped(std::string_view mark, std::string_view text, std::size_t width = 110);

struct PageLink {
  std::string file;
  std::string description;
};
std::string index_html(const Report& report, std::span<const ViewResult> views,
                       const std::vector<PageLink>& links);

}  // namespace rlinsight
