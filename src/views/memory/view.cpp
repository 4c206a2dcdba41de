#include "view.h"

#include "analyse.h"
#include "findings.h"
#include "probe.h"

namespace rlinsight {
namespace {

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> memory_keys() {
  using enum config::Kind;
  // clang-format off
  return {
      {"memory.parser.type", Choice, "memory", "Reads Ascend memory tables, torch traces and CUDA snapshots.",
       {"memory"}},
      {"memory.parser.step", Numbers, "", "Keeps only these steps."},
      {"memory.parser.role", Names, "", "Keeps only these roles or stages."},
      {"memory.visualizer.type", Choice, "memory_html", "Writes a page per role and rank, and one for all.",
       {"memory_html"}},
  };
  // clang-format on
}

}  // namespace

View make_memory_view() {
  return {.name = "memory",
          .help = {.summary = "device memory over time: what fills the peak, leaks, and out-of-memory errors",
                   .reads = "CUDA memory snapshots (.pickle), and Ascend memory tables (operator_memory.csv, "
                            "memory_record.csv or a database). When you name the view, it also reads PyTorch "
                            "Profiler traces that were recorded with profile_memory.",
                   .example = "rlinsight profiles preset=memory input.rank_list=0",
                   .manual = "memory.md"},
          .keys = memory_keys(),
          .finding_kinds = finding_kinds::kOfMemory,
          .outputs = {{"memory.html", "", is_own_page},
                      {"memory_timeline_*_rank*[0-9].html", "", is_own_page},
                      {"memory_timeline_*_norank.html", "", is_own_page}},
          .start = start_memory,
          .has_files = has_memory_files,
          .fits_captures = [](const CaptureContents& contents) { return contents.device_memory_events; }};
}

}  // namespace rlinsight
