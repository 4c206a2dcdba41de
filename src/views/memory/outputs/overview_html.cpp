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

void write_faults(JsonWriter& json, const MemoryFindings& found) {
  write_objects(json, "faults", found.faults, [&](const MemoryFault& fault) {
    json.key("title").text(fault.words.title).key("page").integer(fault.page);
    json.key("finding")
        .integer(static_cast<std::int64_t>(fault.finding))
        .key("isWorst")
        .boolean(fault.is_worst);
  });
}

std::string run_json(const Memory& memory, const MemoryFindings& found) {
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
  write_faults(json, found);
  return json.end_object().take();
}

}  // namespace
}  // namespace memory_page

std::string memory_overview_html(const Memory& memory, const MemoryFindings& found, const Report& report) {
  Page page({embedded::memory_script(), embedded::memory_style()}, {"Memory", memory.title, memory.synthetic},
            report, found.findings);
  page.add_block("run", memory_page::run_json(memory, found));
  return page.html();
}

}  // namespace rlinsight
