#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/text_decoder.h"
#include "stored_notes.h"

namespace rlinsight::stacks {
namespace {

// Unlike a line of a script, such as "sleep 5" or "cd data;sleep 5", which may be private.
bool is_plain_stack(std::string_view stack) {
  const std::vector<std::string_view> frames = split(stack, ';');
  const auto is_frame = [&](std::string_view frame) {
    const FrameName parts = text_frame(frame);
    const bool is_bare = frame.find_first_of(" \t") == std::string_view::npos;
    return frame.starts_with("thread (") || (!parts.file.empty() && frame.ends_with(')')) ||
           (is_bare && frames.size() > 1);
  };
  return stack.find_first_of("\"=") == std::string_view::npos && std::ranges::all_of(frames, is_frame);
}

// py-spy copies the line breaks of a command line, so that one stack can take several lines.
class StackLines {
 public:
  StackLines(Recorder& recorder, StoredNotes& notes, bool leaf_first)
      : recorder_(recorder), notes_(notes), leaf_first_(leaf_first) {}

  [[nodiscard]] bool in_command() const { return unfinished_ > 0; }

  void add(std::string_view line, std::uint64_t number) {
    if (is_process_frame(line) || held_.size() == kMostHeldLines) give_up();
    // py-spy reads a running process, and now and then takes other memory for a name.
    if (line.find('\0') != std::string_view::npos) return recorder_.reject(number);
    const auto folded = parse_folded_line(line);
    if (in_command() && folded && is_plain_stack(folded->stack)) {
      held_.emplace_back(folded->stack, folded->weight);
      return;
    }
    at_ = enter(in_command() ? at_ : recorder_.start(), folded ? folded->stack : line);
    if (unfinished_++ == 0) first_ = number;
    if (folded ? at_.command.is_open() : at_.command.took_last()) {
      at_.command.reopen();
    } else if (folded) {
      notes_.add(at_, folded->weight);
      unfinished_ = 0;
      held_.clear();
    } else {
      give_up();
    }
  }

  // The command was cut off. Its lines count as unreadable, and those that were held as stacks of their own.
  void give_up() {
    for (; unfinished_ > 0; --unfinished_) recorder_.reject(first_);
    for (const auto& [stack, weight] : std::exchange(held_, {}))
      notes_.add(enter(recorder_.start(), stack), weight);
  }

 private:
  static constexpr std::size_t kMostHeldLines = 100;

  Cursor enter(Cursor at, std::string_view stack) {
    while (!stack.empty()) {
      const std::size_t cut = leaf_first_ ? stack.rfind(';') : stack.find(';');
      const std::string_view after = cut == std::string_view::npos ? "" : stack.substr(cut + 1);
      const std::string_view before = stack.substr(0, cut);
      const bool takes_after = leaf_first_ && cut != std::string_view::npos;
      const std::string_view frame = trimmed(takes_after ? after : before);
      if (!frame.empty()) at = notes_.enter(at, frame);
      stack = takes_after ? before : after;
    }
    return at;
  }

  Recorder& recorder_;
  StoredNotes& notes_;
  bool leaf_first_;
  Cursor at_;
  std::uint64_t unfinished_ = 0;                      // the stack's lines so far
  std::uint64_t first_ = 0;                           // the number of its first line
  std::vector<std::pair<std::string, double>> held_;  // look like stacks, but may be part of the command
};

// torchrec's annotations, such as "## forward ##", can start a stack.
bool is_comment(std::string_view line, bool is_stored) {
  if (!line.starts_with('#')) return false;
  const auto folded = parse_folded_line(line);
  if (!folded) return true;
  const std::string_view root = folded->stack.substr(0, folded->stack.find(';'));
  return !is_stored && !(root.starts_with("## ") && root.ends_with(" ##"));
}

}  // namespace

bool TextLines::next(std::string_view& line) {
  do {
    if (rest_.empty() && !next_line(window_, rest_)) return false;
    ++number_;
    line = rest_.substr(0, rest_.find('\r'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    line = without_mark(line);
  } while (trimmed(line).empty());
  return true;
}

void TextLines::finish(Recorder& recorder) const {
  if (window_.over_limit()) {
    recorder.profile().diagnostics.push_back(
        diagnose(problems::kOverLimit, recorder.profile().file,
                 fmt::format("line {} is longer than 32 MiB, and reading stopped there", number_ + 1)));
  }
  recorder.finish("line", window_.damage());
}

std::optional<FoldedLine> parse_folded_line(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const std::size_t space = line.find_last_of(" \t");
  if (space == std::string_view::npos) return std::nullopt;
  const auto weight = parse_weight(line.substr(space + 1));
  if (!weight) return std::nullopt;
  return FoldedLine{trimmed(line.substr(0, space)), *weight};
}

void read_folded(const std::filesystem::path& path, bool from_torch, Recorder& recorder) {
  StoredNotes notes(recorder, from_torch ? FlameUnit::Milliseconds : FlameUnit::Samples);
  StackLines stacks(recorder, notes, from_torch && is_leaf_first(path));
  TextLines lines(path);
  for (std::string_view line; lines.next(line);) {
    const std::string_view text = trimmed(line);
    if (notes.take(text)) continue;
    if (stacks.in_command() || !is_comment(text, notes.any())) stacks.add(line, lines.number());
  }
  stacks.give_up();
  lines.finish(recorder);
}

}  // namespace rlinsight::stacks
