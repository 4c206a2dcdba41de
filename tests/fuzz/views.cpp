#include "views.h"

#include <cmath>

#include "input_folder.h"
#include "rlinsight/base/error.h"
#include "views/flame/readers/stack_files.h"
#include "views/heatmap/build_heatmap.h"
#include "views/heatmap/readers/readers.h"
#include "views/memory/readers/sources.h"
#include "views/precision/checks.h"
#include "views/precision/readers/readers.h"
#include "views/schedule/bubbles.h"
#include "views/schedule/readers/primus.h"
#include "views/timeline/diagnosis/diagnose.h"
#include "views/timeline/make_digest.h"
#include "views/timeline/outputs/outputs.h"
#include "views/timeline/timeline_builder.h"

namespace rlinsight::fuzz {
namespace {

const std::vector<Scenario>& scenarios() {
  static const auto all = parse_scenarios({"comm=0.5", "kernel:m=0+rank:0=3"});
  return all;
}

// A scenario that matches nothing is wrong usage.
Diagnosis diagnose_with_scenarios(const Timeline& timeline, const Diagnostics& diagnostics) {
  try {
    return diagnose_timeline(timeline, diagnostics, true, {scenarios(), &builtin_stages(), 1});
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    return diagnose_timeline(timeline, diagnostics);
  }
}

void check_digest(const Digest& digest) {
  for (const Span& span : digest.spans) {
    require(span.time.length() >= 0, "a span does not end before it starts");
    // A span's work can start before it, beside the previous span's. On Ascend, copies lie outside the
    // window.
    const DeviceFigures& own = span.figures;
    require(own.busy >= 0 && (own.busy <= span.time.length() || own.busy - own.copy <= own.window + 1),
            "busy time fits in its span, or in the time of the span's work");
    for (const KernelTotal& kernel : span.kernels) require(kernel.total >= 0, "no kernel total is negative");
  }
}

}  // namespace

std::vector<Digest> digest_captures(const FileTree& tree) {
  std::vector<Digest> digests;
  for (const CaptureSource& source : find_captures(tree, 1).sources) {
    std::string file;
    Trace trace =
        read_capture(source,
                     {.stages = builtin_stages(),
                      .kernels = builtin_kernels(),
                      .needs = {.waits = true, .collectives = true, .shapes = true, .devices = true}},
                     file);
    if (trace.extent.empty()) continue;
    // So small a budget that a dozen events are folded.
    Digest& digest =
        digests.emplace_back(make_digest(trace, builtin_stages(), builtin_kernels(), {128, 16}, scenarios()));
    digest.capture.file = file;
    digest.capture.format = source.format->name;
    digest.base_period = source.format->base_period;
    digest.has_step_ranges = source.format->has_step_ranges;
    check_digest(digest);
  }
  return digests;
}

bool show_timeline(const FileTree& tree) {
  TimelineBuilder builder;
  for (Digest& digest : digest_captures(tree)) builder.add(std::move(digest));
  Diagnostics diagnostics;
  std::optional<Timeline> timeline = builder.finish(builtin_stages(), {}, diagnostics);
  if (!timeline) return false;
  Diagnosis diagnosis = diagnose_with_scenarios(*timeline, diagnostics);
  const TimelineResult result{std::move(*timeline), std::move(diagnosis)};
  JsonWriter json;
  write_timeline_json(json, result.timeline, result.diagnosis);
  timeline_sections(result.timeline, result.diagnosis, timeline_lead(result));
  return true;
}

std::vector<MemoryDigest> digest_memories(const FileTree& tree) {
  constexpr std::size_t kAllocationsKept = 4;
  std::vector<MemoryDigest> digests;
  for (const MemorySource& source : find_memory_sources(tree, {.thorough = true}).sources)
    digests.push_back(
        digest_memory(read_memory(source, builtin_stages()), builtin_stages(), kAllocationsKept));
  for (const CaptureSource& source : find_captures(tree, 1).sources) {
    if (!source.format->records_allocator) continue;
    std::string file;
    const Trace trace = read_capture(
        source, {.stages = builtin_stages(), .kernels = builtin_kernels(), .needs = kAllocatorNeeds}, file);
    digests.push_back(digest_memory(memory_of_trace(trace, file, source.format->name, builtin_stages()),
                                    builtin_stages(), kAllocationsKept));
  }
  return digests;
}

bool show_memory(const FileTree& tree) {
  Diagnostics diagnostics;
  const std::optional<Memory> memory = build_memory(digest_memories(tree), builtin_stages(), {}, diagnostics);
  if (!memory) return false;
  for (const MemoryCapture& capture : memory->captures) {
    require(!capture.levels.empty() && !capture.stacks.empty(), "a capture has a curve and a root stack");
    require(std::ranges::is_sorted(capture.levels, {}, &MemoryLevel::time), "a curve is in order of time");
    require(capture.time.length() >= 0, "a capture does not end before it starts");
  }
  memory_findings(*memory);
  return true;
}

std::vector<StackProfile> read_profiles(const FileTree& tree) {
  std::vector<StackProfile> profiles;
  for (const StackFile& file : find_stack_files(tree, true, 1))
    read_stack_file(file, builtin_stages(), profiles.emplace_back());
  if (!profiles.empty()) return profiles;
  for (const CaptureSource& source : find_captures(tree, 1).sources) {
    StackProfile& profile = profiles.emplace_back();
    const Trace trace = read_capture(source,
                                     {.stages = builtin_stages(),
                                      .kernels = builtin_kernels(),
                                      .needs = {.waits = true,
                                                .collectives = true,
                                                .shapes = true,
                                                .devices = true,
                                                .counters = true,
                                                .file_order = true,
                                                .arguments = true,
                                                .operator_stacks = true}},
                                     profile.file);
    profile_of_trace(trace, host_spans(trace, builtin_stages()), builtin_stages(), profile);
  }
  return profiles;
}

bool show_flame(const FileTree& tree) {
  FlameBuilder builder;
  Diagnostics diagnostics;
  for (StackProfile& profile : read_profiles(tree)) {
    const bool is_baseline = profile.file.starts_with("baseline");
    builder.add(std::move(profile), {}, is_baseline, diagnostics);
  }
  if (!builder.has_stacks(false)) return false;
  const Flame flame = builder.finish(diagnostics);
  require(std::isfinite(flame.total) && flame.total > 0, "the total weight is a positive number");
  for (const FlameWeight& weight : flame.weights)
    require(weight.value >= 0 && weight.node < flame.nodes.size(), "a weight is positive, and has its stack");
  return true;
}

std::vector<GmmDump> read_gmm_dumps(const FileTree& tree, Diagnostics& diagnostics) {
  std::vector<GmmDump> dumps;
  for (const LoadSource& source : find_gmm_dumps(tree, builtin_stages()))
    dumps.push_back(read_gmm_dump(source, diagnostics));
  return dumps;
}

std::vector<ExpertBand> read_sglang_records(const FileTree& tree, Diagnostics& diagnostics) {
  std::vector<ExpertBand> bands;
  for (const LoadSource& source : find_sglang_records(tree, builtin_stages()))
    bands.push_back(read_sglang_record(source, diagnostics));
  return bands;
}

bool show_heatmap(const FileTree& tree) {
  Diagnostics diagnostics;
  const auto heatmap =
      build_heatmap(read_gmm_dumps(tree, diagnostics), read_sglang_records(tree, diagnostics),
                    {.gmm_per_layer = 1}, diagnostics);
  if (heatmap) find_expert_imbalance(*heatmap, builtin_stages());
  return heatmap.has_value();
}

// The last dump is compared with the first.
std::vector<precision::DumpResult> examine_dumps(const FileTree& tree) {
  NamePool names;
  Diagnostics diagnostics;
  std::vector<precision::OpDump> dumps;
  for (const precision::DumpFile& dump : precision::find_dump_files(tree, builtin_stages()))
    dumps.push_back(precision::read_op_dump(dump.file, names, diagnostics));
  if (dumps.empty() || !dumps.back().has_statistics) return {};
  return {precision::examine_dump(dumps.back(), dumps.front(), names, {.rows = 3, .bins = 2})};
}

bool show_precision(const FileTree& tree) {
  Precision result;
  result.dumps = examine_dumps(tree);
  if (result.dumps.empty()) return false;
  precision::summarise_run(result);
  return true;
}

bool show_schedule(const FileTree& tree) {
  Diagnostics diagnostics;
  Schedule schedule;
  for (const PrimusDump& dump : find_primus_dumps(tree, true)) {
    ScheduleRun run = read_primus_dump(dump, {}, 1, diagnostics).run;
    if (run.iterations.empty()) continue;
    measure_run(run);
    schedule.runs.push_back(std::move(run));
  }
  if (schedule.runs.empty()) return false;
  compare_runs(schedule);
  find_pipeline_waste(schedule);
  return true;
}

}  // namespace rlinsight::fuzz
