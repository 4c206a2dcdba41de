#include <fmt/format.h>

#include <algorithm>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/text_decoder.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::stacks {
namespace {

Cursor enter_folded(Cursor at, std::string_view stack, Recorder& recorder) {
  while (!stack.empty()) {
    const std::size_t end = stack.find(';');
    const std::string_view frame = trimmed(stack.substr(0, end));
    if (!frame.empty()) at = recorder.enter_text(at, frame);
    stack.remove_prefix(end == std::string_view::npos ? stack.size() : end + 1);
  }
  return at;
}

// As next_line, but a lone carriage return ends a line too. `rest` holds what follows it.
bool next_folded_line(TextWindow& window, std::string_view& rest, std::string_view& line) {
  if (rest.empty() && !next_line(window, rest)) return false;
  line = rest.substr(0, rest.find('\r'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return true;
}

// py-spy copies the line breaks of a command line, so that one stack can take several lines.
class StackLines {
 public:
  explicit StackLines(Recorder& recorder) : recorder_(recorder) {}

  [[nodiscard]] bool in_command() const { return unfinished_ > 0; }

  void add(std::string_view line, std::uint64_t number, FlameUnit unit) {
    if (is_process_frame(line)) give_up();
    const auto folded = parse_folded_line(line);
    at_ = enter_folded(in_command() ? at_ : recorder_.start(), folded ? folded->stack : line, recorder_);
    if (unfinished_++ == 0) first_ = number;
    if (folded ? at_.command.is_open() : at_.command.took_last()) {
      at_.command.reopen();
    } else if (folded) {
      recorder_.add(at_, unit, folded->weight * (unit == FlameUnit::Milliseconds ? 1e3 : 1));
      unfinished_ = 0;
    } else {
      give_up();
    }
  }

  // Counts the lines of a stack that has not ended as unreadable.
  void give_up() {
    for (; unfinished_ > 0; --unfinished_) recorder_.reject(first_);
  }

 private:
  Recorder& recorder_;
  Cursor at_;
  std::uint64_t unfinished_ = 0;  // the stack's lines so far
  std::uint64_t first_ = 0;       // the number of its first line
};

}  // namespace

std::optional<FoldedLine> parse_folded_line(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const std::size_t space = line.find_last_of(" \t");
  if (space == std::string_view::npos) return std::nullopt;
  const auto weight = parse_weight(line.substr(space + 1));
  if (!weight) return std::nullopt;
  return FoldedLine{trimmed(line.substr(0, space)), *weight};
}

void read_folded(const std::filesystem::path& path, bool in_microseconds, Recorder& recorder) {
  FlameUnit unit = in_microseconds ? FlameUnit::Milliseconds : FlameUnit::Samples;
  TextWindow window(path);
  std::uint64_t number = 0;
  std::string_view rest;
  StackLines lines(recorder);
  for (std::string_view line; next_folded_line(window, rest, line);) {
    ++number;
    line = without_mark(line);
    const std::string_view text = trimmed(line);
    if (text == kFoldedMicroseconds) unit = FlameUnit::Milliseconds;
    if (text == kFoldedBytes) unit = FlameUnit::Bytes;
    if (text == kFoldedSynthetic) recorder.profile().synthetic = true;
    if (!text.empty() && (lines.in_command() || !text.starts_with('#'))) lines.add(line, number, unit);
  }
  lines.give_up();
  if (window.over_limit()) {
    recorder.profile().diagnostics.push_back(
        diagnose(problems::kOverLimit, recorder.profile().file,
                 fmt::format("line {} is longer than 32 MiB, and reading stopped there", number + 1)));
  }
  recorder.finish("line", window.damage());
}

}  // namespace rlinsight::stacks
