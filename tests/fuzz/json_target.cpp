#include <fmt/format.h>

#include "input_folder.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/trace_reader.h"
#include "rlinsight/msprobe/dump_json.h"
#include "targets.h"
#include "views.h"
#include "whole_run.h"

namespace rlinsight::fuzz {
namespace {

std::string told(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& one : diagnostics) text += fmt::format("{} {}\n", one.code, one.count);
  return text;
}

constexpr std::string_view kInvalidArgs = "args are invalid\n";

bool is_valid(std::string_view args) {
  const std::string text = std::string(args) + ",";
  JsonScanner scanner(text);
  return scanner.value(JsonScanner::Place::Object) && !scanner.repairs().any() &&
         scanner.position() == &text.back();
}

std::string trace_as_read(const InputFile& file, std::size_t window) {
  std::string text;
  const auto keep = [&](std::string_view key, const JsonValue& value) {
    text += fmt::format("{}: {}\n", key, value.raw);
  };
  TraceReader reader(file.path, keep, window);
  for (TraceEvent event; reader.next(event);) {
    if (event.args.starts_with('{') && !is_valid(event.args)) text += kInvalidArgs;
    text += fmt::format("{}|{}|{}|{}|{}|{}|{}|{}\n", event.phase, event.name, event.category, event.pid,
                        event.tid, event.args, event.start.value_or(-1), event.duration.value_or(-1));
  }
  return text + told(reader.diagnostics(file.relative));
}

std::string dump_as_read(const InputFile& file, std::size_t window) {
  std::string text;
  const auto keep = [&](std::string_view key, std::string_view json) {
    text += fmt::format("{}: {}\n", key, json);
  };
  const msprobe::DumpOutcome outcome = msprobe::read_dump_json(file.path, file.relative, keep, window);
  return text + told(outcome.diagnostics);
}

bool has_damaged_gzip(const InputFile& file) {
  InputStream stream(file.path);
  std::array<char, 4096> ignored{};
  while (stream.read(ignored.data(), ignored.size()) > 0) {
  }
  return stream.damage() != StreamDamage::None;
}

void compare_windows(const InputFile& file, std::string (*as_read)(const InputFile&, std::size_t)) {
  // Any change of the file's length tries another size.
  const std::size_t window = 4 + (file.size % 251);
  const std::string whole = as_read(file, TextWindow::kDefaultSize);
  const std::string pieces = as_read(file, window);
  if (whole == pieces) return;
  // A small window may stop before the damage, or lose what ISA-L had inflated ahead of it.
  if (has_damaged_gzip(file)) return;
  // The fast path does not check the punctuation within flat args, and it does not run at a window's edge.
  if (contains(whole, kInvalidArgs) || contains(pieces, kInvalidArgs)) return;
  require(false, fmt::format("a window of {} bytes reads the same.\n{}\nbecame\n{}", window, whole, pieces));
}

}  // namespace

bool read_json(std::string_view input) {
  const Files files = split_files(
      input, {"actor_update/prof_rank-0.json", "prof_rank-1.json",
              "a_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", "a_ascend_pt/profiler_info_0.json",
              "worker_process_1.jsonl", "step0/rank0/dump.json", "step1/rank0/dump.json",
              "step0/rank0/construct.json", "a_ascend_pt/profiler_metadata.json", "config.json",
              "pp_rank_0.json", "pp_rank_1.json", "summary.json"});
  const FileTree tree = write_files(files);
  if (files.contains("summary.json")) {
    static const Config config = comparing_config("timeline");
    return compare_with_summary(config, tree);
  }
  if (files.contains("config.json") || files.contains("pp_rank_0.json")) return show_schedule(tree);
  if (files.contains("step0/rank0/dump.json")) {
    for (const InputFile& file : tree.files) compare_windows(file, dump_as_read);
    const bool has_loads = show_heatmap(tree);
    return show_precision(tree) || has_loads;
  }
  for (const InputFile& file : tree.files) compare_windows(file, trace_as_read);
  show_memory(tree);
  show_flame(tree);
  return show_timeline(tree);
}

}  // namespace rlinsight::fuzz
