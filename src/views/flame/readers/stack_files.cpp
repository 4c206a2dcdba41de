#include "stack_files.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "../folded_notes.h"
#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/io/text_window.h"
#include "rlinsight/trace/capture_names.h"
#include "rlinsight/trace/sniffing.h"

namespace rlinsight {
namespace stacks {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{16} << 10U;

std::string ending_of(const InputFile& file) {
  return std::filesystem::path(plain_file_name(file.relative)).extension();
}

bool is_folded_ending(std::string_view ending) { return ending == ".folded" || ending == ".collapsed"; }

bool is_usual_ending(std::string_view ending) {
  constexpr std::array<std::string_view, 7> kEndings{".austin", ".txt",    ".svg",       ".json",
                                                     ".raw",    ".stacks", ".speedscope"};
  return is_folded_ending(ending) || std::ranges::count(kEndings, ending) > 0;
}

// How much the lines of a text look like folded stacks.
struct FoldedSigns {
  std::size_t lines = 0;
  std::size_t weighted = 0;  // end in a number
  std::size_t nested = 0;    // and have several frames
  std::size_t python = 0;    // and end in a Python frame
  std::size_t damaged = 0;   // hold a zero byte
  std::size_t from_austin = 0;
  bool from_torch = false;

  void count(std::string_view line) {
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) return;
    ++lines;
    if (line.find('\0') != std::string_view::npos) {
      ++damaged;
      return;
    }
    if (is_austin_sample(line)) ++from_austin;
    const auto folded = parse_folded_line(line);
    // "fwd_time: 1000" is a setting, as in the schedule simulator's YAML.
    if (!folded || (folded->stack.ends_with(':') && !contains(folded->stack, ";"))) return;
    ++weighted;
    const std::vector<std::string_view> frames = split(folded->stack, ';');
    if (frames.empty()) return;
    // Tells "main;train" from prose ("first; second") and from a table's row ("1;2").
    const auto is_frame = [](std::string_view frame) {
      return !frame.starts_with(' ') && !parse_weight(frame);
    };
    if (!std::ranges::all_of(frames, is_frame)) return;
    if (frames.size() > 1) ++nested;
    const FrameName leaf = text_frame(frames.back());
    if (leaf.file.ends_with(".py") && !contains(leaf.name, " ")) ++python;
    const auto is_torch_frame = [](std::string_view frame) {
      return !contains(frame, " ") && (!torch_frame(frame).file.empty() || frame.starts_with("<built-in_") ||
                                       frame.starts_with("nn.Module:_"));
    };
    from_torch = from_torch || std::ranges::any_of(frames, is_torch_frame);
  }
};

// A few damaged lines among stacks are no sign of it, unless they are the header of a tar archive.
bool is_binary(std::string_view head, const FoldedSigns& signs) {
  if (head.find('\0') == std::string_view::npos) return false;
  const bool is_tar = head.size() > 262 && head.substr(257, 5) == "ustar";
  return is_tar || signs.nested < std::max<std::size_t>(signs.damaged, 1) || signs.weighted * 2 < signs.lines;
}

// Only its name can tell what an empty file was meant to be.
bool is_empty_export(const InputFile& file) {
  const std::string ending = ending_of(file);
  return file.size == 0 && !file.named_by_user && (ending == ".txt" || ending == ".stacks") &&
         contains(lowercase(file.path.filename().native()), "stack");
}

std::optional<StackFormat> folded_format(const InputFile& file, std::string head, bool thorough) {
  if (head.starts_with(folded_notes::kPrefix)) return StackFormat::Folded;
  if (head.starts_with("# austin: ")) return StackFormat::Austin;
  bool partial = head.size() == kHeadBytes;
  // One deep stack can be longer than the head.
  if (partial && std::ranges::count(head, '\n') < 4 && std::ranges::count(head, ';') > 16) {
    head = read_head(file.path, kMaxRecordBytes / 4);
    partial = head.size() == kMaxRecordBytes / 4;
  }
  std::ranges::replace(head, '\r', '\n');
  std::vector<std::string_view> lines = split(head, '\n');
  if (partial) lines.pop_back();
  FoldedSigns signs;
  for (const std::string_view line : lines) signs.count(line);

  if (is_binary(head, signs)) return std::nullopt;
  if (signs.from_austin * 2 > signs.lines) return StackFormat::Austin;
  // A command line may break a stack into lines, of which only the last has a weight.
  if (is_process_frame(head) && signs.weighted > 0) return StackFormat::Folded;

  const bool meant = thorough && file.named_by_user;
  const bool fits = signs.nested * (thorough ? 4 : 2) > signs.lines || signs.python * 4 > signs.lines ||
                    (meant && signs.weighted * 2 > signs.lines) || (meant && signs.nested > 0) ||
                    (is_folded_ending(ending_of(file)) && (thorough || signs.weighted > 0));
  if (!fits) return std::nullopt;
  return signs.from_torch ? StackFormat::TorchStacks : StackFormat::Folded;
}

bool is_speedscope(std::string_view head) {
  // Quotes are everywhere in JSON, so the search that nearly always fails starts at a letter.
  const bool has_profiles =
      contains(head, "profiles\"") && (contains(head, "\"sampled\"") || contains(head, "\"evented\""));
  return contains(head, "speedscope.app/file-format-schema") || has_profiles ||
         (contains(head.substr(0, 256), "\"shared\"") && contains(head.substr(0, 256), "\"frames\""));
}

std::optional<StackFormat> format_of(const InputFile& file, bool thorough) {
  if (is_empty_export(file)) return StackFormat::TorchStacks;
  std::string head = read_head(file.path, kHeadBytes);
  const char first = first_character(head);
  if (first == '{' && is_speedscope(head)) return StackFormat::Speedscope;
  if (first == '[' && contains(head.substr(0, 1024), "\"py-spy\"") && contains(head, "\"ph\""))
    return StackFormat::ChromeTrace;
  if (first == '<' && contains(head, "<svg")) {
    const bool is_flame_graph = contains(head, "xmlns:fg=") || contains(head, " fg:x=") ||
                                contains(head, "Flame graph stack visualization");
    return is_flame_graph ? std::optional(StackFormat::Svg) : std::nullopt;
  }
  if (first == '{' && contains(head.substr(0, 64), "\"")) return std::nullopt;
  return folded_format(file, std::move(head), thorough);
}

std::optional<StackFormat> detect_stack_file(const InputFile& file, bool thorough) {
  const std::string ending = ending_of(file);
  const bool skipped = contains(file.relative, "_ascend_pt/") || (!thorough && !is_usual_ending(ending));
  if (skipped && !file.named_by_user) return std::nullopt;
  try {
    return format_of(file, thorough);
  } catch (const Error&) {
    // Reading it will report the cause.
    const bool expected = is_folded_ending(ending) || (thorough && (ending == ".txt" || ending == ".svg"));
    return expected ? std::optional(StackFormat::Folded) : std::nullopt;
  }
}

// The nearest name in the path that gives a rank, and the nearest that is a stage.
FlameGroup group_in_path(const InputFile& file, const StageTable& stages) {
  std::vector<std::string> names;
  for (const auto& part : std::filesystem::path(file.relative).parent_path()) names.push_back(part);
  const std::string name = file.path.filename();
  names.push_back(name.substr(0, name.find('.')));
  const CaptureOrigin origin = origin_in_names(file.path, file.relative);
  FlameGroup group{.rank = origin.rank, .replica = origin.replica};
  if (const std::string role = role_in_names(file.path, "", stages); stages.is_known(role))
    names.insert(names.begin(), role);
  for (const std::string& one : std::views::reverse(names)) {
    if (!group.rank) group.rank = origin_in_names(one, one).rank;
    const std::string role = one.substr(0, std::min(one.find("_rank"), one.find("-rank")));
    if (group.stage.empty() && stages.is_known(role)) group.stage = stages.stage_of(role);
  }
  return group;
}

}  // namespace
}  // namespace stacks

std::vector<StackFile> find_stack_files(const FileTree& tree, bool thorough, unsigned jobs) {
  std::vector<std::optional<StackFormat>> formats(tree.files.size());
  parallel_for(formats.size(), jobs, [&](std::size_t index) {
    formats[index] = stacks::detect_stack_file(tree.files[index], thorough);
  });
  std::vector<StackFile> found;
  for (std::size_t index = 0; index < formats.size(); ++index) {
    if (const auto format = formats[index]) found.push_back({tree.files[index], *format});
  }
  return found;
}

void read_stack_file(const StackFile& source, const StageTable& stages, StackProfile& profile) {
  constexpr std::array kFormatNames{"folded", "torch_stacks", "austin", "speedscope", "chrometrace", "svg"};
  const auto& [file, format] = source;
  profile.file = file.relative;
  profile.format = kFormatNames[static_cast<std::size_t>(format)];
  profile.step = origin_in_names(file.path, file.relative).step;
  stacks::Recorder recorder(profile, stacks::group_in_path(file, stages));
  try {
    switch (format) {
      case StackFormat::Folded:
      case StackFormat::TorchStacks:
        stacks::read_folded(file.path, format == StackFormat::TorchStacks, recorder);
        break;
      case StackFormat::Austin:
        stacks::read_austin(file.path, recorder);
        break;
      case StackFormat::Speedscope:
        stacks::read_speedscope(file.path, recorder);
        break;
      case StackFormat::ChromeTrace:
        stacks::read_chrome_trace(file.path, recorder);
        break;
      case StackFormat::Svg:
        stacks::read_svg(file.path, recorder);
        break;
    }
  } catch (const Error& error) {
    profile.diagnostics.push_back(diagnose(problems::kUnreadable, file.relative, error));
  } catch (const std::bad_alloc&) {
    profile = {.file = file.relative, .format = profile.format};
    return profile.diagnostics.push_back(problems::out_of_memory(file.relative));
  }
  recorder.name_groups();
  if (file.size == 0) {
    // A file that only its name suggests must not fail a run of other views.
    const bool guessed = format == StackFormat::TorchStacks;
    profile.diagnostics.push_back(diagnose(guessed ? problems::kEmptyExport : problems::kEmptyStackFile,
                                           file.relative, "the file is empty"));
  } else if (profile.weights.empty() && !any_loss(profile.diagnostics)) {
    profile.diagnostics.push_back(
        diagnose(problems::kNoStacks, file.relative, "it holds no sample. Record while the process works"));
  }
}

}  // namespace rlinsight
