#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/trace/captures.h"
#include "rlinsight/trace/sniffing.h"
#include "unread_profiles.h"

namespace rlinsight {
namespace {

// The format of one file, and why it cannot be read, if so. Without a format, it is no capture.
struct DetectedFormat {
  const TraceFormat* format = nullptr;
  std::optional<Diagnostic> trouble;
};

// The path without the endings by which two exports of one capture differ. Nothing for other kinds of file.
std::optional<std::string> export_stem(std::string_view path) {
  path = without_compression(path);
  const std::string name = plain_file_name(path);
  for (const TraceFormat& format : trace_formats()) {
    for (const std::string_view ending : format.endings) {
      if (name.ends_with(ending)) return std::string(path.substr(0, path.size() - ending.size()));
    }
  }
  return std::nullopt;
}

template <typename Fits>
const TraceFormat* first_format(const Fits& fits) {
  const auto found = std::ranges::find_if(trace_formats(), fits);
  return found == trace_formats().end() ? nullptr : &*found;
}

const TraceFormat* expecting_format(std::string_view name) {
  return first_format([plain = plain_file_name(name)](const TraceFormat& one) { return one.expects(plain); });
}

const TraceFormat* format_by_ending(std::string_view name) {
  const std::string plain = plain_file_name(name);
  const std::string packed = plain.size() < name.size() ? plain + ".gz" : plain;
  return first_format([&](const TraceFormat& one) {
    const std::string_view ending = one.distinctive_ending;
    return !ending.empty() && (plain.ends_with(ending) || packed.ends_with(ending));
  });
}

std::filesystem::path capture_of(const TraceFormat& format, const InputFile& file) {
  return format.capture_of == nullptr ? file.path : format.capture_of(file.path);
}

// A capture's folder holds many tables and side files besides its exports.
bool lies_beside_export(const InputFile& file, std::string_view name) {
  return std::ranges::any_of(trace_formats(), [&](const TraceFormat& one) {
    return one.capture_of != nullptr && one.capture_of(file.path) != file.path &&
           !one.expects(plain_file_name(name));
  });
}

std::optional<DetectedFormat> detect_unexported(const InputFile& file, std::string_view head) {
  for (const TraceFormat& format : trace_formats()) {
    if (format.how_to_export == nullptr) continue;
    if (const auto cause = format.how_to_export(file, head))
      return DetectedFormat{&format, diagnose(problems::kNotExported, file.relative, *cause)};
  }
  return std::nullopt;
}

Diagnostic why_unusable(const InputFile& file, std::string_view head, const TraceFormat& expected) {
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

DetectedFormat detect_by_content(const InputFile& file, const std::string& name) {
  std::string head = read_head(file.path, kShortHead);
  if (auto detected = detect_unexported(file, head)) return std::move(*detected);
  if (const TraceFormat* format = recognising_format(file, head)) return {format};
  // Tools that rewrite a trace can put much before its events.
  if (head.size() == kShortHead && first_character(head) == '{' &&
      !plain_file_name(name).ends_with(".jsonl")) {
    head = read_head(file.path, std::size_t{1} << 20U);
    if (const TraceFormat* format = recognising_format(file, head)) return {format};
  }

  const TraceFormat* expected = expecting_format(name);
  const bool is_json = first_character(head) == '{' || first_character(head) == '[';
  if (expected != nullptr && expected->trusts_names && is_json && !contains(head, "\"py-spy\""))
    return {expected};
  // A .json.gz that holds other JSON is some other program's file. One that holds no JSON at all is taken for
  // a damaged trace.
  const TraceFormat* const by_ending = format_by_ending(name);
  if (expected == nullptr && by_ending != nullptr && by_ending->trusts_names && !is_json)
    expected = by_ending;
  if (expected == nullptr || contains(head, "\"py-spy\"")) return {};
  return {expected, why_unusable(file, head, *expected)};
}

DetectedFormat detect_format(const InputFile& file) {
  const std::string name = file.path.filename();
  if (auto detected = detect_unexported(file, {})) return std::move(*detected);
  if (!file.named_by_user && !export_stem(name)) return {nullptr, unread_profile(file)};
  if (!file.named_by_user && lies_beside_export(file, name)) return {};
  try {
    return detect_by_content(file, name);
  } catch (const Error& error) {
    const TraceFormat* expected = expecting_format(name);
    if (expected == nullptr) expected = format_by_ending(name);
    return {expected, diagnose(problems::kUnreadable, file.relative, error)};
  }
}

bool is_lesser_export(const TraceFormat& format, std::string_view name) {
  return !format.lesser_ending.empty() && plain_file_name(name).ends_with(format.lesser_ending);
}

// SGLang merges the files ID-TP-0.trace.json.gz and so on of a folder into merged-ID.trace.json.gz.
bool is_merged_from_neighbours(const InputFile& file, const FileTree& tree) {
  constexpr std::string_view kPrefix = "merged-";
  const std::string name(file_name_of(file.path.native()));
  if (!name.starts_with(kPrefix) || !contains(name, ".trace.json")) return false;
  const std::string id = name.substr(kPrefix.size(), name.rfind(".trace.json") - kPrefix.size());
  const std::string start = (file.path.parent_path() / (id + "-TP-")).native();
  return std::ranges::any_of(tree.files, [&](const InputFile& other) {
    return other.path.native().starts_with(start) && contains(other.relative, ".trace.json");
  });
}

struct SniffedFile {
  DetectedFormat detected;
  std::string stem;  // of its capture
  std::optional<std::int64_t> named_rank;
};

SniffedFile sniff_file(const InputFile& file) {
  DetectedFormat detected = detect_format(file);
  const TraceFormat* const format = detected.format;
  if (format == nullptr) return {std::move(detected)};
  const std::string capture = capture_of(*format, file);
  return {std::move(detected), export_stem(capture).value_or(capture), format->named_rank(file)};
}

using SourcesByStem = std::map<std::pair<std::string, std::string_view>, CaptureSource>;  // and by format

void add_bare_folders(const FileTree& tree, SourcesByStem& sources) {
  for (const InputFile& folder : tree.ascend_folders) {
    const TraceFormat* const format = first_format([&](const TraceFormat& one) {
      return !one.folder_ending.empty() && folder.path.native().ends_with(one.folder_ending);
    });
    if (format == nullptr || sources.contains({folder.path, format->name})) continue;
    const auto [cause, rank] = format->explain_bare_folder(folder);
    sources[{folder.path, format->name}] = {
        format, {}, {diagnose(problems::kNotExported, folder.relative, cause)}, rank};
  }
}

}  // namespace

void drop_other_ranks(std::vector<CaptureSource>& sources, const NumberSet& ranks) {
  std::erase_if(sources,
                [&](const CaptureSource& one) { return one.named_rank && !ranks.contains(*one.named_rank); });
}

std::string capture_stem(const std::string& relative) {
  for (const TraceFormat& format : trace_formats()) {
    if (format.folder_ending.empty()) continue;
    const std::size_t folder = relative.rfind(std::string(format.folder_ending) + '/');
    if (folder != std::string::npos) return relative.substr(0, folder + format.folder_ending.size());
  }
  return export_stem(relative).value_or(relative);
}

CaptureSearch find_captures(const FileTree& tree, unsigned jobs) {
  std::vector<SniffedFile> verdicts(tree.files.size());
  parallel_for(verdicts.size(), jobs,
               [&](std::size_t index) { verdicts[index] = sniff_file(tree.files[index]); });

  CaptureSearch search;
  SourcesByStem sources;
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    const InputFile& file = tree.files[index];
    const auto& [format, trouble] = verdicts[index].detected;
    if (format == nullptr && trouble && trouble->code == problems::kNotRead.code)
      search.diagnostics.push_back(*trouble);
    if (format == nullptr) continue;
    if (contains(file_name_of(file.path.native()), ".async_llm")) {
      search.diagnostics.push_back(diagnose(problems::kFrontEndSkipped, file.relative,
                                            "vLLM's front end does no device work, so it is not drawn"));
      continue;
    }
    if (is_merged_from_neighbours(file, tree)) {
      search.diagnostics.push_back(diagnose(problems::kDuplicateCapture, file.relative,
                                            "SGLang merged it from the ranks' traces beside it"));
      continue;
    }
    CaptureSource& source =
        sources.try_emplace(sources.end(), {std::move(verdicts[index].stem), format->name})->second;
    source.format = format;
    source.named_rank = verdicts[index].named_rank;
    if (trouble) {
      source.unusable.push_back(*trouble);
    } else {
      source.exports.push_back(file);
    }
  }
  add_bare_folders(tree, sources);
  search.sources.reserve(sources.size());
  for (auto& [stem, source] : sources) {
    std::ranges::stable_sort(source.exports, {}, [format = source.format](const InputFile& file) {
      return is_lesser_export(*format, file.relative);
    });
    // An .nsys-rep needs no diagnostic if its export lies beside it.
    if (!source.exports.empty()) {
      std::erase_if(source.unusable,
                    [](const Diagnostic& one) { return one.code == problems::kNotExported.code; });
    }
    search.sources.push_back(std::move(source));
  }
  return search;
}

}  // namespace rlinsight
