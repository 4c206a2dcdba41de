#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ascend/ascend.h"
#include "capture_names.h"
#include "formats.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/database.h"

namespace rlinsight {
namespace {

constexpr std::size_t kShortHead = std::size_t{16} << 10U;

// What one file turned out to be. Without a parser, it is no capture.
struct Verdict {
  const TimelineParser* parser = nullptr;
  std::optional<Diagnostic> trouble;
};

const TimelineParser* parser_named(std::string_view name) {
  return &*std::ranges::find(timeline_parsers(), name, &TimelineParser::name);
}

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t\n'\"$&;|<>()*?[]\\`#!{}") == std::string::npos) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

// The path without the endings by which two exports of one capture differ. Nothing for other kinds of file.
std::optional<std::string> export_stem(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  // Kineto's name for a trace that it is still writing, and so for one whose job was killed.
  if (path.ends_with(".json.tmp")) path.remove_suffix(4);
  for (const std::string_view ending :
       {".json", ".jsonl", ".sqlite", ".sqlite3", ".db", ".nsys-rep", ".qdrep"}) {
    if (path.ends_with(ending)) return std::string(path.substr(0, path.size() - ending.size()));
  }
  return std::nullopt;
}

bool is_nsight_report(std::string_view name) {
  return name.ends_with(".nsys-rep") || name.ends_with(".qdrep");
}

// What `nsys export --type json` writes: a list of strings, then one event per line.
bool is_legacy_nsight_json(std::string_view name, std::string_view head) {
  return head.starts_with("{\"data\":[") &&
         (contains(name, "worker_process_") || contains(head, "\n{\"Type\":"));
}

const TimelineParser* expecting_parser(std::string_view name) {
  const auto parsers = timeline_parsers();
  const auto found =
      std::ranges::find_if(parsers, [&](const TimelineParser& one) { return one.expects(name); });
  return found == parsers.end() ? nullptr : &*found;
}

const TimelineParser* recognising_parser(const InputFile& file, std::string_view head) {
  const auto parsers = timeline_parsers();
  const auto found =
      std::ranges::find_if(parsers, [&](const auto& one) { return one.recognises(file, head); });
  return found == parsers.end() ? nullptr : &*found;
}

Diagnostic why_unusable(const InputFile& file, std::string_view head, const TimelineParser& expected) {
  if (file.size == 0) return diagnose(problems::kEmptyFile, file.relative, "the file is empty");
  if (first_character(head) == 0 && head.size() >= kShortHead) {
    return diagnose(problems::kEmptyFile, file.relative,
                    "it starts with zero bytes, or a long run of blanks, and not with a profile");
  }
  if (first_character(head) == 0) {
    return diagnose(problems::kEmptyFile, file.relative, "the file holds no text, or is cut off before any");
  }
  const char* const content = first_character(head) == '<' ? "HTML or XML" : "something else";
  return diagnose(problems::kForeignFile, file.relative,
                  fmt::format("its name suggests one of the {}, but it holds {}", expected.reads, content));
}

Verdict judge_content(const InputFile& file, const std::string& name) {
  std::string head = read_head(file.path, kShortHead);
  if (is_legacy_nsight_json(name, head)) {
    return {parser_named("nvtx"),
            diagnose(problems::kNotExported, file.relative,
                     "this is Nsight's deprecated JSON export. Export the report again with: "
                     "nsys export -t sqlite FILE.nsys-rep")};
  }
  if (const TimelineParser* parser = recognising_parser(file, head)) return {parser};
  // Tools that rewrite a trace can put much before its events.
  if (head.size() == kShortHead && first_character(head) == '{' && !contains(name, ".jsonl")) {
    head = read_head(file.path, std::size_t{1} << 20U);
    if (const TimelineParser* parser = recognising_parser(file, head)) return {parser};
  }

  const TimelineParser* expected = expecting_parser(name);
  const bool is_json = first_character(head) == '{' || first_character(head) == '[';
  if (expected == parser_named("torch") && is_json && !contains(head, "\"py-spy\"")) return {expected};
  // Other programs' compressed JSON is at least JSON.
  if (expected == nullptr && name.ends_with(".json.gz") && !is_json) expected = parser_named("torch");
  if (expected == nullptr || contains(head, "\"py-spy\"")) return {};
  return {expected, why_unusable(file, head, *expected)};
}

Verdict judge(const InputFile& file) {
  const std::string name = file.path.filename();
  if (is_nsight_report(name)) {
    return {parser_named("nvtx"),
            diagnose(problems::kNotExported, file.relative,
                     "only Nsight can read this report. Export it first: nsys export -t sqlite " +
                         shell_word(file.path))};
  }
  const bool beside_export = ascend_capture_of(file.path) != file.path && !has_ascend_name(name);
  // "._name" is what macOS puts beside each file in an archive.
  if (!file.named_by_user && (!export_stem(name) || beside_export || name.starts_with("._"))) return {};
  try {
    return judge_content(file, name);
  } catch (const Error& error) {
    const TimelineParser* expected = expecting_parser(name);
    if (expected == nullptr && name.ends_with(".json.gz")) expected = parser_named("torch");
    if (expected == nullptr && name.ends_with(".sqlite")) expected = parser_named("nvtx");
    return {expected, diagnose(problems::kUnreadable, file.relative, error)};
  }
}

// The vendor's analysis in trace_view.json is exact, and Nsight's SQLite export is its fullest.
int export_preference(const InputFile& file) {
  return file.relative.ends_with(".db") || contains(file.path.filename().native(), ".jsonl") ? 1 : 0;
}

CaptureSource unanalysed(const InputFile& folder) {
  const std::string command = fmt::format(
      "python -c 'import sys; from torch_npu.profiler.profiler import analyse; analyse(sys.argv[1])' {}",
      shell_word(folder.path));
  std::error_code absent;
  const bool has_output = std::filesystem::exists(folder.path / "ASCEND_PROFILER_OUTPUT", absent);
  const char* const cause = has_output ? "its analysis left neither trace_view.json nor a database"
                                       : "torch_npu has not analysed this capture";
  return {parser_named("mstx"),
          {},
          {diagnose(problems::kNotExported, folder.relative,
                    fmt::format("{}. On a machine with CANN, run: {} and try again", cause, command))},
          read_ascend_folder(folder.path, folder.relative).origin.rank};
}

std::optional<std::int64_t> named_rank(const InputFile& file, const TimelineParser& parser) {
  if (parser.name == "mstx")
    return read_ascend_folder(ascend_capture_of(file.path), file.relative).origin.rank;
  return is_verl_name(file.path.filename().native()) ? origin_in_names(file.path, file.relative).rank
                                                     : std::nullopt;
}

}  // namespace

std::string capture_stem(const std::string& relative) {
  constexpr std::string_view kFolder = "_ascend_pt/";
  const std::size_t folder = relative.rfind(kFolder);
  if (folder != std::string::npos) return relative.substr(0, folder + kFolder.size() - 1);
  return export_stem(relative).value_or(relative);
}

CaptureSearch find_captures(const FileTree& tree, unsigned jobs) {
  std::vector<Verdict> verdicts(tree.files.size());
  parallel_for(verdicts.size(), jobs, [&](std::size_t index) { verdicts[index] = judge(tree.files[index]); });

  CaptureSearch search;
  std::map<std::pair<std::string, std::string_view>, CaptureSource> sources;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    const InputFile& file = tree.files[index];
    const auto& [parser, trouble] = verdicts[index];
    if (parser == nullptr) continue;
    if (contains(file.path.filename().native(), ".async_llm")) {
      search.diagnostics.push_back(diagnose(problems::kFrontEndSkipped, file.relative,
                                            "vLLM's front end does no device work, so it is not drawn"));
      continue;
    }
    const std::string capture = parser->name == "mstx" ? ascend_capture_of(file.path) : file.path;
    CaptureSource& source = sources[{export_stem(capture).value_or(capture), parser->name}];
    source.parser = parser;
    source.named_rank = named_rank(file, *parser);
    if (trouble) {
      source.unusable.push_back(*trouble);
    } else {
      source.exports.push_back(file);
    }
  }
  for (const InputFile& folder : tree.ascend_folders) {
    if (!sources.contains({folder.path, "mstx"})) sources[{folder.path, "mstx"}] = unanalysed(folder);
  }
  for (auto& [stem, source] : sources) {
    std::ranges::stable_sort(source.exports, {}, export_preference);
    // A report that has been exported is no trouble.
    if (!source.exports.empty()) {
      std::erase_if(source.unusable,
                    [](const Diagnostic& one) { return one.code == problems::kNotExported.code; });
    }
    search.sources.push_back(std::move(source));
  }
  return search;
}

}  // namespace rlinsight
