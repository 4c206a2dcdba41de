// The links are markup, so that they work without scripts. src/web/index adds what every page has.
#include <fmt/format.h>

#include <algorithm>

#include "page.h"
#include "rlinsight/visualizers/summary.h"
#include "summary_parts.h"

namespace rlinsight {
namespace embedded {
std::string_view index_script();
std::string_view index_style();
}  // namespace embedded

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
  Page page({embedded::index_script(), embedded::index_style()}, heading, report.diagnostics, report.gates,
            report.findings);
  page.add_markup(fmt::format(R"(<section id="links"><h2>Views</h2><div class="views">{}</div>)"
                              "<h2>Files</h2><ul>{}</ul></section>\n",
                              views, files));
  return page.html();
}

}  // namespace rlinsight
