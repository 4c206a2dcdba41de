// The links are markup, so that they work without scripts. web/index adds what every page has.
#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"
#include "rlinsight/report/summary.h"

namespace rlinsight {
namespace embedded {
std::string_view report_index_script();
std::string_view report_index_style();
}  // namespace embedded

namespace {

// For each finding, its view's page, or null if that was not written.
std::string finding_pages_json(const Report& report, std::span<const ViewResult> views,
                               const std::vector<PageLink>& links) {
  JsonWriter json;
  json.begin_array();
  for (const Finding& finding : stories_of(report.findings)) {
    const auto view =
        std::ranges::find_if(views, [&](const ViewResult& one) { return lists(one.finding_kinds, finding); });
    const auto link =
        view == views.end() ? links.end() : std::ranges::find(links, view->headline.page, &PageLink::file);
    json.text_or_null(link == links.end() ? std::nullopt : std::optional<std::string>(link->file));
  }
  return json.end_array().take();
}

}  // namespace

std::string index_html(const Report& report, std::span<const ViewResult> views,
                       const std::vector<PageLink>& links) {
  std::vector<Headline> headlines;
  for (const ViewResult& view : views) headlines.push_back(view.headline);
  std::string cards;
  std::string files;
  for (const PageLink& link : links) {
    const auto headline = std::ranges::find(headlines, link.file, &Headline::page);
    const std::string file = html_text(link.file);
    if (headline == headlines.end()) {
      files += fmt::format(R"(<li><a href="./{0}">{0}</a> <span class="muted">{1}</span></li>)", file,
                           html_text(link.description));
    } else {
      cards += fmt::format(R"(<a href="./{}"><b>{}</b><span class="muted">{}</span>{}.</a>)", file,
                           headline->view, html_text(link.description), html_text(headline->figures));
    }
  }
  const PageHeading heading{"Report", headlines.empty() ? "" : headlines.front().title,
                            std::ranges::any_of(headlines, &Headline::synthetic)};
  Page page({embedded::report_index_script(), embedded::report_index_style()}, heading, report.diagnostics,
            report.gates, report.findings);
  page.add_block("pages", finding_pages_json(report, views, links));
  page.add_markup(fmt::format(R"(<section id="links"><h2>Views</h2><div class="views">{}</div>)"
                              "<h2>Files</h2><ul>{}</ul></section>\n",
                              cards, files));
  return page.html();
}

}  // namespace rlinsight
