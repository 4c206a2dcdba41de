#include "../findings.h"
#include "html_parts.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/page.h"

// Writes what web/run.ts reads.
namespace rlinsight {
namespace embedded {
std::string_view memory_script();
std::string_view memory_style();
}  // namespace embedded

namespace memory_page {
namespace {

void write_largest_holder(JsonWriter& json, const MemoryCapture& capture) {
  json.key("heldBeforeAtPeak").integer(capture.held_before_at_peak).key("largestHolder");
  if (capture.at_peak.by_op.empty()) {
    json.null();
    return;
  }
  const MemoryHolder& holder = capture.at_peak.by_op.front();
  json.begin_object().key("name").text(printable(capture.names[holder.op]));
  json.key("bytes").integer(holder.bytes).end_object();
}

// For each finding, the pages that it is about.
void write_subjects(JsonWriter& json, const Memory& memory, const std::vector<Finding>& findings) {
  json.key("subjects").begin_array();
  for (const Finding& finding : findings) {
    json.begin_array();
    for (std::int64_t index = 0; const MemoryPage& page : memory.pages) {
      if (is_about(finding, memory, page)) json.integer(index);
      ++index;
    }
    json.end_array();
  }
  json.end_array();
}

std::string run_json(const Memory& memory, const std::vector<Finding>& findings) {
  JsonWriter json;
  json.begin_object().key("peakCapture").integer(memory.peak_capture);
  write_stages(json, memory);
  write_objects(json, "pages", memory.pages, [&](const MemoryPage& page) {
    write_page_figures(json, page);
    write_objects(json, "captures", page.captures, [&](std::uint32_t index) {
      write_capture_figures(json, memory, index);
      write_largest_holder(json, memory.captures[index]);
    });
  });
  write_subjects(json, memory, findings);
  return json.end_object().take();
}

}  // namespace
}  // namespace memory_page

std::string memory_overview_html(const Memory& memory, const Report& report) {
  const std::vector<Finding> findings = findings_in(finding_kinds::kOfMemory, report.findings);
  Page page({embedded::memory_script(), embedded::memory_style()}, {"Memory", memory.title, memory.synthetic},
            report, findings);
  page.add_block("run", memory_page::run_json(memory, findings));
  return page.html();
}

}  // namespace rlinsight
