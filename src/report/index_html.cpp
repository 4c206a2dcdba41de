// The links are markup, so that they work without scripts. web/index adds what every page has.
#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"
#include "rlinsight/report/summary.h"

namespace rlinsight {
namespace embedded {
std::string_view report_index_script();
std::string_view report_index_style();
}  // namespace embedded

namespace {

void write_page_of(JsonWriter& json, const Report& report, const ViewResult& view) {
  const bool is_written = std::ranges::count(report.pages, view.headline.page, &ReportPage::file) > 0;
  json.key("page").text_unless_empty(is_written ? view.headline.page : "");
}

// For each finding, its view, that view's page if it was written, and the finding's index on that page.
std::string evidence_json(const Report& report, std::span<const ViewResult> views) {
  JsonWriter json;
  json.begin_array();
  std::vector<std::int64_t> counts(views.size());
  for (const Finding& finding : stories_of(report.findings)) {
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (!lists(views[i].finding_kinds, finding)) continue;
      write_page_of(json.begin_object(), report, views[i]);
      json.key("index").integer(counts[i]++).end_object();
    }
  }
  return json.end_array().take();
}

// In the words of summary.md. A view that knows steps draws its change, and its other sections count only if
// it leads.
std::string sections_json(const Report& report, std::span<const ViewResult> views, Section::Place place) {
  JsonWriter json;
  json.begin_array();
  for (const ViewResult& view : views) {
    if (view.lead && (place == Section::Place::Change || &view != leading_view(views))) continue;
    for (const Section& section : view.sections) {
      if (section.place != place || (section.text.empty() && section.bullets.empty())) continue;
      write_page_of(json.begin_object(), report, view);
      json.key("view")
          .text(view.headline.view)
          .key("title")
          .text(printable(section.title))
          .key("sentences")
          .begin_array();
      if (!section.text.empty()) json.text(printable(section.text));
      for (const std::string& bullet : section.bullets) json.text(printable(bullet));
      json.end_array().end_object();
    }
  }
  return json.end_array().take();
}

// The leading view's comes first.
void add_leads(Page& page, const Report& report, std::span<const ViewResult> views) {
  JsonWriter json;
  json.begin_array();
  for (std::size_t i = views.size(); i-- > 0;) {
    if (!views[i].lead) continue;
    const std::string block = fmt::format("lead.{}", i);
    page.add_block(block, lead_json(*views[i].lead));
    write_page_of(json.begin_object(), report, views[i]);
    json.key("view").text(views[i].headline.view).key("block").text(block).end_object();
  }
  page.add_block("leads", json.end_array().take());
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
  const PageHeading heading{"Overview", headlines.empty() ? "" : headlines.front().title,
                            std::ranges::any_of(headlines, &Headline::synthetic)};
  Page page({embedded::report_index_script(), embedded::report_index_style()}, heading, report,
            report.findings);
  page.add_block("evidence", evidence_json(report, views));
  page.add_block("changes", sections_json(report, views, Section::Place::Change));
  page.add_block("pointers", sections_json(report, views, Section::Place::Next));
  add_leads(page, report, views);
  page.add_markup(fmt::format(R"(<section id="links"><h2>Views</h2><div class="views">{}</div>)"
                              "<h2>Files</h2><ul>{}</ul></section>\n",
                              cards, files));
  return page.html();
}

}  // namespace rlinsight
