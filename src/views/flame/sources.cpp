#include "sources.h"

#include <algorithm>
#include <set>

#include "own_files.h"
#include "problems.h"
#include "rlinsight/base/problems.h"

namespace rlinsight::flame_view {
namespace {

struct FoundStacks {
  std::vector<StackFile> files;
  std::vector<StackFile> stored;  // of a baseline that is an earlier report
  Diagnostics diagnostics;
};

// Leaves out the flame.folded of an earlier report inside the input folder, whose stacks would count twice. A
// real recording can have the same name, so a diagnostic names the file.
void pass_over_own_outputs(FoundStacks& found) {
  std::erase_if(found.files, [&](const StackFile& source) {
    const InputFile& file = source.file;
    const bool is_own = is_earlier_flame_output(file);
    if (is_own) {
      found.diagnostics.push_back(
          diagnose(problems::kEarlierOutput, file.relative,
                   "it is taken for an output of the report beside it, and left out"));
    }
    return is_own;
  });
}

// An earlier report is a baseline if its stacks were written beside its summary.json.
std::vector<StackFile> stored_stacks(const FileTree& tree) {
  std::vector<StackFile> stored;
  for (const InputFile& file : tree.files) {
    if (!file.named_by_user && file.relative != "summary.json") continue;
    const std::filesystem::path path = file.path.parent_path() / "flame.folded";
    std::error_code absent;
    const std::uint64_t size = std::filesystem::file_size(path, absent);
    if (!absent && may_be_of_report(path, file.path))
      stored.push_back({{.path = path, .relative = "flame.folded", .size = size, .site = file.site}});
  }
  return stored;
}

struct FindStacks {
  static constexpr std::string_view kName = "find stacks";
  using Item = FileTree;

  bool named = false;
  bool is_baseline = false;

  FoundStacks operator()(const FileTree& tree, Process& here) const {
    FoundStacks found{.files = find_stack_files(tree, named, here.jobs)};
    pass_over_own_outputs(found);
    if (is_baseline) found.stored = stored_stacks(tree);
    return found;
  }
};

// A speedscope file that is called trace.json holds stacks, and is no damaged trace.
void add_captures(const CaptureSearch& search, const std::set<std::string>& stack_files, Sources& sources) {
  for (CaptureSource capture : search.sources) {
    std::erase_if(capture.exports,
                  [&](const InputFile& file) { return stack_files.contains(file.relative); });
    std::erase_if(capture.unusable, [&](const Diagnostic& one) { return stack_files.contains(one.file); });
    if (!capture.exports.empty() || !capture.unusable.empty()) sources.captures.push_back(std::move(capture));
  }
  std::ranges::copy(search.diagnostics, std::back_inserter(sources.diagnostics));
}

// A file that the user named must not be passed over in silence.
void report_unknown_files(const Input& input, std::set<std::string> known, Sources& sources) {
  for (const CaptureSource& capture : sources.captures) {
    for (const InputFile& file : capture.exports) known.insert(file.relative);
    for (const Diagnostic& one : capture.unusable) known.insert(one.file);
  }
  for (const FileTree& tree : input.trees) {
    for (const InputFile& file : tree.files) {
      if (!file.named_by_user || known.contains(file.relative)) continue;
      sources.diagnostics.push_back(
          file.size == 0
              ? diagnose(problems::kEmptyStackFile, file.relative, "the file is empty")
              : diagnose(problems::kForeignFile, file.relative, "it holds neither stacks nor a trace"));
    }
  }
}

}  // namespace

Sources find_sources(const ViewInput& input, const NumberSet& ranks) {
  std::vector<FoundStacks> searches =
      input.cluster.collect(FindStacks{input.named(), input.is_baseline}, input.files.trees);
  Sources sources{.files = join_found(searches, &FoundStacks::files),
                  .diagnostics = join_diagnostics(searches)};
  if (input.named()) {
    std::set<std::string> stack_files;
    for (const StackFile& one : sources.files) stack_files.insert(one.file.relative);
    add_captures(input.captures.search(), stack_files, sources);
    if (!input.is_baseline && input.config.named_views().size() == 1)
      report_unknown_files(input.files, stack_files, sources);
  }
  drop_other_ranks(sources.captures, ranks);
  sources.are_stored = sources.count() == 0;
  if (sources.are_stored) sources.files = join_found(searches, &FoundStacks::stored);
  return sources;
}

}  // namespace rlinsight::flame_view
