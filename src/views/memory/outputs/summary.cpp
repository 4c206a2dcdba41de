// The memory view's part of summary.json, summary.md and the terminal.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "../sites.h"
#include "outputs.h"
#include "rlinsight/base/byte_size.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace memory_summary {
namespace {

constexpr std::size_t kHolders = 10;
constexpr std::size_t kRefusals = 10;
constexpr std::size_t kRanksInTerminal = 16;

std::optional<std::int64_t> if_known(std::int64_t reserved) {
  return reserved > 0 ? std::optional(reserved) : std::nullopt;
}

std::span<const MemoryHolder> first_holders(const std::vector<MemoryHolder>& holders) {
  return std::span(holders).first(std::min(holders.size(), kHolders));
}

void write_worker(JsonWriter& json, const MemoryPage& page) {
  json.key("role").text(page.role).key("replica").integer(page.replica).key("rank").integer(page.rank);
}

void write_peaks(JsonWriter& json, std::int64_t allocated, std::optional<std::int64_t> reserved) {
  json.key("peak_allocated_bytes").integer(allocated).key("peak_reserved_bytes").integer(reserved);
}

void write_holders(JsonWriter& json, std::string_view key, const MemoryCapture& capture,
                   const MemoryHolders& holders) {
  json.key(key).begin_array();
  for (const MemoryHolder& holder : first_holders(holders.by_op)) {
    json.begin_object().key("op").text_or_null(holder.op == 0 ? std::nullopt
                                                              : std::optional(capture.names[holder.op]));
    json.key("blocks")
        .integer(static_cast<std::int64_t>(holder.blocks))
        .key("bytes")
        .integer(holder.bytes)
        .end_object();
  }
  json.end_array();
}

void write_refusals(JsonWriter& json, const MemoryCapture& capture) {
  json.key("refusals").begin_array();
  for (const Refusal& refusal :
       std::span(capture.out_of_memory).first(std::min(capture.out_of_memory.size(), kRefusals))) {
    const MemoryLevel level = refusal.level.value_or(MemoryLevel{});
    json.begin_object().key("at_ms").millis(refusal.time - capture.time.start);
    json.key("requested_bytes").integer(refusal.requested).key("allocated_bytes").integer(level.allocated);
    json.key("reserved_bytes").integer(if_known(level.reserved));
    json.key("device_free_bytes").integer(refusal.device_free);
    json.key("op").text_or_null(refusal.op == 0 ? std::nullopt : std::optional(capture.names[refusal.op]));
    json.key("stack").begin_array();
    for (const std::string_view frame : device_memory::frames_of(capture, refusal.stack)) json.text(frame);
    json.end_array().end_object();
  }
  json.end_array();
}

void write_capture(JsonWriter& json, const MemoryCapture& capture, const MemoryPage& page) {
  write_worker(json.begin_object(), page);
  json.key("device").integer(capture.device).key("step").integer(capture.step);
  write_peaks(json, capture.peak_allocated, capture.peak_reserved);
  json.key("capacity_bytes").integer(capture.capacity).key("room_bytes").integer(capture.room);
  json.key("peak_at_ms");
  if (capture.peak_is_untimed) {
    json.null();
  } else {
    json.millis(capture.peak_time - capture.time.start);
  }
  json.key("held_before_bytes")
      .integer(capture.held_before)
      .key("held_after_bytes")
      .integer(capture.held_after);
  json.key("held_before_at_peak_bytes").integer(capture.held_before_at_peak);
  json.key("unlisted_at_peak_bytes").integer(capture.unlisted_at_peak);
  json.key("allocations").integer(static_cast<std::int64_t>(capture.allocation_count));
  json.key("never_freed_bytes").integer(capture.never_freed.bytes);
  json.key("out_of_memory").integer(std::ssize(capture.out_of_memory));
  json.key("file").text(capture.file).key("format").text(capture.format).key("page").text(page.file);
  write_holders(json, "holders", capture, capture.at_peak);
  write_holders(json, "never_freed", capture, capture.never_freed);
  write_refusals(json, capture);
  json.end_object();
}

void write_step(JsonWriter& json, const StepMemory& step, const MemoryPage& page) {
  write_worker(json.begin_object(), page);
  json.key("device").integer(step.device).key("step").integer(step.step);
  write_peaks(json, step.peak_allocated, if_known(step.peak_reserved));
  json.key("held_after_bytes").integer(step.held_after).key("growth_bytes").integer(step.growth).end_object();
}

// By stage, over all pages.
std::vector<StagePeak> highest_stage_peaks(const Memory& memory) {
  std::vector<StagePeak> highest(memory.stages.size(), {.allocated = -1});
  for (const MemoryPage& page : memory.pages) {
    for (const StagePeak& peak : page.stages) {
      const std::int64_t reserved = std::max(highest[peak.stage].reserved, peak.reserved);
      if (peak.allocated > highest[peak.stage].allocated) highest[peak.stage] = peak;
      highest[peak.stage].reserved = reserved;
    }
  }
  return highest;
}

std::optional<std::int64_t> largest_growth(const MemoryPage& page) {
  std::optional<std::int64_t> largest;
  for (const StepMemory& step : page.steps) largest = std::max(largest, step.growth);
  return largest;
}

std::optional<std::int64_t> highest_reserved(const Memory& memory, const MemoryPage& page) {
  std::optional<std::int64_t> highest;
  for (const std::uint32_t capture : page.captures)
    highest = std::max(highest, memory.captures[capture].peak_reserved);
  return highest;
}

std::string size_cell(std::optional<std::int64_t> bytes) { return bytes ? byte_size_text(*bytes) : "-"; }

Section ranks_section(const Memory& memory) {
  std::vector<const MemoryPage*> pages;
  pages.reserve(memory.pages.size());
  for (const MemoryPage& page : memory.pages) pages.push_back(&page);
  std::ranges::stable_sort(pages, std::greater(), [&](const MemoryPage* page) {
    return memory.captures[page->peak_capture].peak_allocated;
  });
  Section section{.title = "Memory by rank",
                  .columns = {"Role", "Worker", "Peak allocated", "Peak reserved", "Held before",
                              "Most growth between steps"},
                  .text_columns = 2};
  if (pages.size() > kRanksInTerminal) {
    section.text = fmt::format("The {} highest of {}.", kRanksInTerminal, pages.size());
    pages.resize(kRanksInTerminal);
  }
  for (const MemoryPage* page : pages) {
    const MemoryCapture& capture = memory.captures[page->peak_capture];
    section.rows.push_back({page->role, page->worker, size_cell(capture.peak_allocated),
                            size_cell(highest_reserved(memory, *page)),
                            capture.peak_reserved ? size_cell(capture.held_before) : "-",
                            size_cell(largest_growth(*page))});
  }
  return section;
}

Section stages_section(const Memory& memory) {
  Section section{.title = "Memory by stage",
                  .columns = {"Stage", "Highest on", "Peak allocated", "Peak reserved"},
                  .text_columns = 2,
                  .place = memory.stages.size() > 1 ? Section::Place::Detail : Section::Place::Appendix};
  for (const StagePeak& peak : highest_stage_peaks(memory)) {
    section.rows.push_back({memory.stages[peak.stage].name,
                            memory.pages[memory.captures[peak.capture].page].worker,
                            size_cell(peak.allocated), size_cell(if_known(peak.reserved))});
  }
  return section;
}

Section holders_section(const MemoryCapture& capture) {
  Section section{.title = "Holders of the highest peak", .columns = {"Holder", "Blocks", "Size", "Share"}};
  const auto add = [&](const std::string& name, std::uint64_t blocks, std::int64_t bytes) {
    if (bytes <= 0 || capture.peak_allocated <= 0) return;
    section.rows.push_back({name, blocks == 0 ? "-" : with_commas(blocks), size_cell(bytes),
                            fmt::format("{:.1f}%", 100.0 * static_cast<double>(bytes) /
                                                       static_cast<double>(capture.peak_allocated))});
  };
  add("(held before the capture)", 0, capture.held_before_at_peak);
  MemoryHolder rest{.blocks = capture.at_peak.blocks, .bytes = capture.at_peak.bytes};
  for (const MemoryHolder& holder : first_holders(capture.at_peak.by_op)) {
    add(holder.op == 0 ? "(no operator)" : shortened(capture.names[holder.op], 70), holder.blocks,
        holder.bytes);
    rest.blocks -= holder.blocks;
    rest.bytes -= holder.bytes;
  }
  add("(other operators)", rest.blocks, rest.bytes);
  add(capture.peak_is_untimed ? "(unknown, since the peak has no time)"
                              : "(blocks that the input does not list)",
      0, capture.unlisted_at_peak);
  return section;
}

}  // namespace
}  // namespace memory_summary

void write_memory_json(JsonWriter& json, const Memory& memory) {
  using namespace memory_summary;
  std::optional<std::int64_t> reserved;
  std::optional<std::int64_t> growth;
  std::int64_t refusals = 0;
  for (const MemoryCapture& capture : memory.captures) {
    reserved = std::max(reserved, capture.peak_reserved);
    refusals += std::ssize(capture.out_of_memory);
  }
  for (const MemoryPage& page : memory.pages) growth = std::max(growth, largest_growth(page));

  json.begin_object().key("synthetic").boolean(memory.synthetic);
  write_peaks(json, memory.captures[memory.peak_capture].peak_allocated, reserved);
  json.key("max_growth_bytes")
      .integer(growth)
      .key("out_of_memory")
      .integer(refusals)
      .key("stages")
      .begin_object();
  for (const StagePeak& peak : highest_stage_peaks(memory)) {
    write_peaks(json.key(memory.stages[peak.stage].name).begin_object(), peak.allocated,
                if_known(peak.reserved));
    json.end_object();
  }
  json.end_object().key("captures").begin_array();
  for (const MemoryCapture& capture : memory.captures)
    write_capture(json, capture, memory.pages[capture.page]);
  json.end_array().key("steps").begin_array();
  for (const MemoryPage& page : memory.pages) {
    for (const StepMemory& step : page.steps) write_step(json, step, page);
  }
  json.end_array().end_object();
}

std::string memory_headline(const Memory& memory) {
  const MemoryCapture& capture = memory.captures[memory.peak_capture];
  const MemoryPage& page = memory.pages[capture.page];
  std::string limits;
  if (const auto reserved = memory_summary::highest_reserved(memory, page))
    limits += fmt::format(", with up to {} reserved", byte_size_text(*reserved));
  if (capture.capacity) {
    limits +=
        fmt::format(", {} {}", capture.room ? "on a device of" : "not all of it on the device, which has",
                    byte_size_text(*capture.capacity));
  }
  std::set<std::string_view> files;
  for (const MemoryCapture& one : memory.captures) files.insert(one.file);
  return fmt::format("{}, a peak of {}{} allocated ({}, {}){}", counted(files.size(), "capture"),
                     capture.peak_is_lower_bound ? "at least " : "", byte_size_text(capture.peak_allocated),
                     page.role, page.worker, limits);
}

std::vector<Section> memory_sections(const Memory& memory) {
  using namespace memory_summary;
  // The headline gives the highest peak, so who holds it comes first.
  return {holders_section(memory.captures[memory.peak_capture]), ranks_section(memory),
          stages_section(memory)};
}

}  // namespace rlinsight
