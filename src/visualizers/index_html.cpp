#include <fmt/format.h>

#include "page.h"
#include "rlinsight/visualizers/summary.h"
#include "summary_parts.h"

namespace rlinsight {
namespace {

constexpr std::string_view kIndexHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>rlinsight report</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 46rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; margin-bottom: 0; }
a { display: block; margin: .6rem 0; padding: .7rem 1rem; border: 1px solid #8886; border-radius: 8px;
    color: inherit; text-decoration: none; }
a:hover, a:focus { border-color: #0072b2; background: #0072b218; }
b { display: block; }
.loss { padding: .7rem 1rem; border-left: 4px solid #d55e00; background: #d55e0022; }
</style>
<h1>rlinsight report</h1>
)";

}  // namespace

std::string index_html(const Report& report, const std::vector<PageLink>& links) {
  std::string out(kIndexHead);
  for (const std::string& line : report_headlines(report))
    out += fmt::format("<p>{}.</p>\n", html_text(line));
  if (any_loss(report.diagnostics)) {
    out +=
        "<p class=\"loss\">Input was lost, so this report is incomplete. Each page says what is "
        "missing.</p>\n";
  }
  for (const PageLink& link : links) {
    out += fmt::format("<a href=\"./{0}\"><b>{0}</b>{1}</a>\n", html_text(link.file),
                       html_text(link.description));
  }
  return out + "</html>\n";
}

}  // namespace rlinsight
