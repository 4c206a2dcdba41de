// The links are markup, so that they work without scripts. web/index adds what every page has.
#include <fmt/format.h>

#include <algorithm>

#include "page.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/visualizers/summary.h"
#include "summary_parts.h"

namespace rlinsight {
namespace embedded {
std::string_view report_index_script();
std::string_view report_index_style();
}  // namespace embedded

namespace {

std::string_view page_about(const Finding& finding) {
  if (finding.kind == "expert_imbalance") return "gmm_heatmap.html";
  if (finding.kind == "precision") return "precision.html";
  if (finding.kind == "memory") return "memory.html";
  return finding.kind.starts_with("pipeline_") ? "schedule.html" : "rl_timeline.html";
}

// For each finding, its view's page, or null if that was not written.
std::string finding_pages_json(const Report& report, const std::vector<PageLink>& links) {
  JsonWriter json;
  json.begin_array();
  for (const Finding& finding : report.findings) {
    const auto link = std::ranges::find(links, page_about(finding), &PageLink::file);
    json.text_or_null(link == links.end() ? std::nullopt : std::optional<std::string>(link->file));
  }
  return json.end_array().take();
}

}  // namespace

std::string index_html(const Report& report, const std::vector<PageLink>& links) {
  const std::vector<Headline> headlines = report_headlines(report);
  std::string views;
  std::string files;
  for (const PageLink& link : links) {
    const auto headline = std::ranges::find(headlines, link.file, &Headline::page);
    const std::string file = html_text(link.file);
    if (headline == headlines.end()) {
      files += fmt::format(R"(<li><a href="./{0}">{0}</a> <span class="muted">{1}</span></li>)", file,
                           html_text(link.description));
    } else {
      views += fmt::format(R"(<a href="./{}"><b>{}</b><span class="muted">{}</span>{}.</a>)", file,
                           headline->view, html_text(link.description), html_text(headline->figures));
    }
  }
  const PageHeading heading{"Report", headlines.empty() ? "" : headlines.front().title,
                            std::ranges::any_of(headlines, &Headline::synthetic)};
  Page page({embedded::report_index_script(), embedded::report_index_style()}, heading, report.diagnostics, report.gates,
            report.findings);
  page.add_block("pages", finding_pages_json(report, links));
  page.add_markup(fmt::format(R"(<section id="links"><h2>Views</h2><div class="views">{}</div>)"
                              "<h2>Files</h2><ul>{}</ul></section>\n",
                              views, files));
  return page.html();
}

}  // namespace rlinsight
