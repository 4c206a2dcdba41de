#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "html_parts.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/varint.h"
#include "rlinsight/report/page.h"

// Writes what web/rank/capture.ts reads.
namespace rlinsight {
namespace embedded {
std::string_view memory_rank_script();
std::string_view memory_rank_style();
}  // namespace embedded

namespace memory_page {
namespace {

enum class Coding : std::uint8_t { Values, Differences };

std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

// The count, the coding and a unit, then each value or difference in that unit, with its sign in the lowest
// bit. Allocators round sizes and profilers round times, so the unit saves a byte in most rows.
template <typename Rows, typename Value>
std::string packed(const Rows& rows, Coding coding, Value value_of) {
  std::uint64_t unit = 0;
  for (auto row = rows.begin(); row != rows.end() && unit != 1; ++row) {
    const std::uint64_t size = magnitude(value_of(*row));
    if (unit == 0 || size % unit != 0) unit = std::gcd(unit, size);
  }
  unit = std::max<std::uint64_t>(unit, 1);
  std::string bytes;
  for (const std::uint64_t number : {std::uint64_t{rows.size()}, static_cast<std::uint64_t>(coding), unit}) {
    append_varint(bytes, number);
  }
  std::uint64_t previous = 0;
  for (const auto& row : rows) {
    const auto value = static_cast<std::uint64_t>(value_of(row));
    const auto change = static_cast<std::int64_t>(value - previous);
    append_varint(bytes, magnitude(change) / unit << 1U | std::uint64_t{change < 0});
    if (coding == Coding::Differences) previous = value;
  }
  return bytes;
}

std::string names_json(const MemoryCapture& capture) {
  JsonWriter json;
  json.begin_array();
  for (const std::string& name : capture.names) json.text(printable(name));
  return json.end_array().take();
}

// Blocks come by start, so those from before the capture are the first `blocksBefore`.
void add_lists(Page& page, const MemoryCapture& capture, std::uint32_t id) {
  const auto add = [&](std::string_view name, const auto& rows, Coding coding, auto value_of) {
    page.add_block(fmt::format("{}.{}", id, name), packed(rows, coding, value_of));
  };
  const auto start_of = [&](const Allocation& block) {
    return block.start == kBeforeCapture ? 0 : since_start(capture, block.start);
  };
  using enum Coding;
  add("time", capture.levels, Differences,
      [&](const MemoryLevel& at) { return since_start(capture, at.time); });
  add("allocated", capture.levels, Differences, [](const MemoryLevel& at) { return at.allocated; });
  add("reserved", capture.levels, Differences, [](const MemoryLevel& at) { return at.reserved; });
  add("start", capture.allocations, Differences, start_of);
  add("life", capture.allocations, Values, [&](const Allocation& block) {
    return block.end == kNeverFreed ? 0 : since_start(capture, block.end) - start_of(block);
  });
  add("kept", capture.allocations, Values, [](const Allocation& block) { return block.end == kNeverFreed; });
  add("size", capture.allocations, Values, [](const Allocation& block) { return block.size; });
  add("op", capture.allocations, Values, [](const Allocation& block) { return block.op; });
  add("stack", capture.allocations, Values, [](const Allocation& block) { return block.stack; });
  add("parent", capture.stacks, Differences, [](const StackNode& node) { return node.parent; });
  add("frame", capture.stacks, Values, [](const StackNode& node) { return node.frame; });
  page.add_block(fmt::format("{}.names", id), names_json(capture));
}

void write_holders(JsonWriter& json, std::string_view key, const MemoryHolders& holders) {
  const auto write_holder = [&](const MemoryHolder& holder) {
    json.key("op").integer(holder.op).key("stack").integer(holder.stack);
    json.key("blocks").integer(static_cast<std::int64_t>(holder.blocks)).key("bytes").integer(holder.bytes);
  };
  json.key(key).begin_object();
  json.key("blocks").integer(static_cast<std::int64_t>(holders.blocks)).key("bytes").integer(holders.bytes);
  write_objects(json, "byOp", holders.by_op, write_holder);
  write_objects(json, "byStack", holders.by_stack, write_holder);
  json.end_object();
}

void write_capture_details(JsonWriter& json, const MemoryCapture& capture) {
  json.key("origin").text(utc_text(capture.time.start));
  json.key("blocksBefore")
      .integer(std::ranges::count(capture.allocations, kBeforeCapture, &Allocation::start));
  json.key("omittedBlocks").integer(static_cast<std::int64_t>(capture.omitted.allocations));
  json.key("largestOmitted").integer(capture.omitted.largest);
  json.key("foldedLevels").integer(static_cast<std::int64_t>(capture.omitted.levels));
  json.key("heldBeforeAtPeak").integer(capture.held_before_at_peak);
  json.key("unlistedAtPeak").integer(capture.unlisted_at_peak);
  write_holders(json, "atPeak", capture.at_peak);
  write_holders(json, "neverFreed", capture.never_freed);
  write_objects(json, "spans", capture.spans, [&](const MemorySpan& span) {
    json.key("stage").integer(span.stage).key("step").integer(span.step);
    json.key("start").integer(since_start(capture, span.time.start));
    json.key("end").integer(since_start(capture, span.time.end));
    json.key("allocated").integer(span.peak_allocated).key("reserved").integer(span.peak_reserved);
  });
}

// The pages before and after this one. A list of all would make a run's pages grow with the square of its
// ranks.
void write_neighbour(JsonWriter& json, std::string_view key, const Memory& memory, std::size_t index) {
  json.key(key);
  if (index >= memory.pages.size()) {
    json.null();
    return;
  }
  const MemoryPage& page = memory.pages[index];
  json.begin_object().key("file").text(page.file).key("role").text(printable(page.role));
  json.key("worker").text(page.worker).end_object();
}

using Faults = std::vector<const MemoryFault*>;

// As web/rank/capture.ts names them, in the order of MemoryRule.
constexpr std::array<std::string_view, 5> kRuleKeys{"outOfMemory", "nearlyFull", "leak", "unusedReserve",
                                                    "abovePeers"};

void write_fault(JsonWriter& json, const Memory& memory, const MemoryFault& fault) {
  const MemoryEvidence& evidence = fault.evidence;
  json.key("rule").text(kRuleKeys.at(static_cast<std::size_t>(fault.rule)));
  json.key("finding").integer(static_cast<std::int64_t>(fault.finding));
  json.key("capture").integer(evidence.capture);
  json.key("time").integer(since_start(memory.captures[evidence.capture], evidence.time));
  json.key("medianPeak").integer(evidence.median_peak).key("growingSteps").begin_array();
  if (evidence.leak) {
    for (const StepMemory& step : evidence.leak->steps) json.integer(step.step);
  }
  json.end_array();
}

void write_leaked_blocks(JsonWriter& json, const MemoryCapture& capture, const Faults& faults) {
  json.key("leaked").begin_array();
  for (const MemoryFault* fault : faults) {
    const std::optional<device_memory::Leak>& leak = fault->evidence.leak;
    if (!leak) continue;
    for (const std::uint32_t block : device_memory::leaked_blocks(*leak, capture)) json.integer(block);
  }
  json.end_array();
}

std::string rank_json(const Memory& memory, std::size_t index, const Faults& faults) {
  JsonWriter json;
  json.begin_object();
  write_stages(json, memory);
  write_page_figures(json, memory.pages[index]);
  write_neighbour(json, "previous", memory, index == 0 ? memory.pages.size() : index - 1);
  write_neighbour(json, "next", memory, index + 1);
  write_objects(json, "captures", memory.pages[index].captures, [&](std::uint32_t capture) {
    write_capture_figures(json, memory, capture);
    write_capture_details(json, memory.captures[capture]);
    write_leaked_blocks(json, memory.captures[capture], faults);
  });
  write_objects(json, "faults", faults, [&](const MemoryFault* fault) { write_fault(json, memory, *fault); });
  return json.end_object().take();
}

// How the paths of all of a capture's files begin.
std::string_view scope_of(const MemoryCapture& capture) {
  const std::string_view file = capture.file;
  if (!capture.format.starts_with("ascend")) return file;
  return file.substr(0, std::min(file.rfind("ASCEND_PROFILER_OUTPUT/"), file.rfind('/') + 1));
}

// Notes and warnings on other captures appear only in memory.html. All losses appear here too, since a lost
// file may have belonged to this page.
Diagnostics diagnostics_of(const Report& report, const Memory& memory, const MemoryPage& page) {
  Diagnostics kept;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    const auto is_own = [&](std::uint32_t index) {
      const std::string_view scope = scope_of(memory.captures[index]);
      return diagnostic.file.starts_with(scope) || scope.starts_with(diagnostic.file);
    };
    if (diagnostic.severity == Severity::Loss || std::ranges::any_of(page.captures, is_own))
      kept.push_back(diagnostic);
  }
  return kept;
}

}  // namespace
}  // namespace memory_page

std::string memory_rank_html(const Memory& memory, const MemoryFindings& found, const Report& report,
                             std::size_t page) {
  const MemoryPage& subject = memory.pages.at(page);
  memory_page::Faults faults;
  std::vector<Finding> findings;
  for (const MemoryFault& fault : found.faults) {
    if (fault.page != page) continue;
    faults.push_back(&fault);
    findings.push_back(fault.words);
  }
  const std::string title = subject.role.empty() ? subject.worker : subject.role + ", " + subject.worker;
  Page html(
      {embedded::memory_rank_script(), embedded::memory_rank_style()}, {"Memory", title, memory.synthetic},
      {.diagnostics = memory_page::diagnostics_of(report, memory, subject), .pages = report.pages}, findings);
  html.add_block("rank", memory_page::rank_json(memory, page, faults));
  for (const std::uint32_t id : subject.captures) memory_page::add_lists(html, memory.captures[id], id);
  return html.html();
}

}  // namespace rlinsight
