#include "rlinsight/report/page.h"

#include <algorithm>
#include <array>
#include <utility>

#include "rlinsight/base/parallel.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/encoding.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace embedded {
std::string_view page_shell();
}  // namespace embedded

namespace {

// Past this size, the time that thorough compression takes matters more than the bytes it saves.
constexpr std::size_t kLargeBlock = std::size_t{32} * 1024;

void write_shell_diagnostics(JsonWriter& json, const Diagnostics& diagnostics) {
  json.key("diagnostics").begin_array();
  for (const Diagnostic& diagnostic : diagnostics) {
    json.begin_object();
    json.key("severity").text(severity_name(diagnostic.severity));
    json.key("file").text(printable(diagnostic.file));
    json.key("count").integer(static_cast<std::int64_t>(diagnostic.count));
    json.key("message").text(printable(diagnostic.message));
    json.end_object();
  }
  json.end_array();
}

void write_shell_findings(JsonWriter& json, std::span<const Finding> findings) {
  json.key("findings").begin_array();
  for (const Finding& finding : stories_of(std::vector(findings.begin(), findings.end()))) {
    json.begin_object().key("kind").text(finding.kind->name).key("message").text(printable(finding.message));
    json.key("advice").text(printable(finding.advice));
    json.key("title").text(finding.title).key("cost").integer(finding.cost);
    json.key("cause")
        .text(finding.cause)
        .key("stage")
        .text_or_null(finding.stage ? std::optional(printable(*finding.stage)) : std::nullopt);
    json.key("rank").integer(finding.rank).key("replica").integer(finding.replica);
    if (finding.saving) json.key("saving").text(saving_text(*finding.saving));
    json.end_object();
  }
  json.end_array();
}

void write_shell_gates(JsonWriter& json, std::span<const GateResult> gates) {
  json.key("gates").begin_array();
  for (const GateResult& gate : gates) {
    json.begin_object().key("rule").text(printable(gate.rule)).key("passed").boolean(gate.passed);
    json.key("message").text(printable(gate.message)).end_object();
  }
  json.end_array();
}

void write_shell_pages(JsonWriter& json, std::span<const ReportPage> pages) {
  json.key("pages").begin_array();
  for (const ReportPage& page : pages)
    json.begin_object().key("view").text(page.view).key("file").text(page.file).end_object();
  json.end_array();
}

std::string shell_json(const PageHeading& heading, const Report& report, std::span<const Finding> findings) {
  JsonWriter json;
  json.begin_object();
  json.key("view").text(heading.view).key("title").text(printable(heading.title));
  json.key("synthetic").boolean(heading.synthetic);
  write_shell_pages(json, report.pages);
  write_shell_diagnostics(json, report.diagnostics);
  write_shell_findings(json, findings);
  write_shell_gates(json, report.gates);
  return json.end_object().take();
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string out;
  for (const char character : printable(text)) {
    if (character == '&') {
      out += "&amp;";
    } else if (character == '<') {
      out += "&lt;";
    } else {
      out += character;
    }
  }
  return out;
}

Page::Page(PageProgram program, const PageHeading& heading, const Report& report,
           std::span<const Finding> findings)
    : program_(program), title_(html_text(heading.view + ": " + heading.title)) {
  add_block("shell", shell_json(heading, report, findings));
}

void Page::add_block(std::string_view name, std::string_view bytes) {
  blocks_.push_back({std::string(name), std::string(bytes)});
}

std::string Page::blocks_html() const {
  std::vector<std::string> packed(blocks_.size());
  parallel_for_on_spare_threads(blocks_.size(), [&](std::size_t index) {
    const std::string& bytes = blocks_[index].bytes;
    packed[index] = base64(zlib_compress(bytes, bytes.size() > kLargeBlock ? 1 : 6));
  });
  std::string out = markup_;
  constexpr std::size_t kTagBytes = 128;
  std::size_t size = out.size();
  for (const std::string& text : packed) size += kTagBytes + text.size();
  out.reserve(size);
  for (std::size_t index = 0; index < packed.size(); ++index) {
    out.append(R"(<script type="application/octet-stream" id="block:)")
        .append(blocks_[index].name)
        .append(R"(">)");
    out.append(std::exchange(packed[index], {})).append("</script>\n");
  }
  return out;
}

void Page::append_number(std::string& bytes, std::int64_t value) {
  append_varint(bytes, static_cast<std::uint64_t>(std::max<std::int64_t>(value, 0)));
}

std::string Page::html() const {
  const std::string blocks = blocks_html();
  // In the shell's order. Inserted text is never searched, so a title cannot pose as a slot.
  const std::array<std::pair<std::string_view, std::string_view>, 4> slots{{{"{{title}}", title_},
                                                                            {"{{style}}", program_.style},
                                                                            {"{{blocks}}", blocks},
                                                                            {"{{script}}", program_.script}}};
  std::string_view rest = embedded::page_shell();
  std::string out;
  out.reserve(rest.size() + title_.size() + program_.style.size() + blocks.size() + program_.script.size());
  for (const auto& [slot, text] : slots) {
    const std::size_t position = rest.find(slot);
    out.append(rest.substr(0, position)).append(text);
    rest.remove_prefix(position + slot.size());
  }
  return out.append(rest);
}

}  // namespace rlinsight
