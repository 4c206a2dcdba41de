#include <fmt/format.h>

#include <algorithm>

#include "readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/text_decoder.h"
#include "rlinsight/io/text_window.h"

namespace rlinsight::stacks {
namespace {

constexpr std::size_t kLongestCommand = std::size_t{16} << 10U;

// The quote that closes the command at the start of the stack, if a frame follows it.
std::size_t end_of_command(std::string_view stack) {
  const std::size_t opening = stack.find(":\"");
  return opening == std::string_view::npos ? opening : stack.find("\";", opening + 2);
}

Cursor enter_folded(std::string_view stack, Recorder& recorder) {
  Cursor at = recorder.start();
  while (!stack.empty()) {
    // Nothing is escaped, and a quoted command line may hold semicolons.
    const bool is_command = at.node == FlameNode::kNoParent && stack.starts_with("process ");
    const std::size_t quote = is_command ? end_of_command(stack) : std::string_view::npos;
    const std::size_t end = quote == std::string_view::npos ? stack.find(';') : quote + 1;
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

bool starts_with_command(std::string_view line) {
  return line.starts_with("process ") && contains(line, ":\"");
}

bool ends_inside_command(std::string_view line) {
  while (starts_with_command(line)) {
    const std::size_t end = end_of_command(line);
    if (end != std::string_view::npos) {
      line.remove_prefix(end + 2);
      continue;
    }
    const auto whole = parse_folded_line(line);
    return !whole || !whole->stack.ends_with('"');
  }
  return false;
}

// py-spy copies the line breaks of a command line, so that one stack can take several lines.
class StackLines {
 public:
  explicit StackLines(Recorder& recorder) : recorder_(recorder) {}

  void add(std::string_view line, std::uint64_t number, FlameUnit unit) {
    if (starts_with_command(line)) give_up();
    if (unfinished_.empty()) first_ = number;
    if (!unfinished_.empty()) line = unfinished_.append(" ").append(line);
    if (line.size() < kLongestCommand && ends_inside_command(line)) {
      if (unfinished_.empty()) unfinished_ = line;
      return;
    }
    if (const auto folded = parse_folded_line(line)) {
      const double scale = unit == FlameUnit::Milliseconds ? 1e3 : 1;
      recorder_.add(enter_folded(folded->stack, recorder_), unit, folded->weight * scale);
    } else {
      recorder_.reject(first_);
    }
    unfinished_.clear();
  }

  // Counts a stack that still waits for its end as unreadable.
  void give_up() {
    if (!unfinished_.empty()) recorder_.reject(first_);
    unfinished_.clear();
  }

 private:
  Recorder& recorder_;
  std::string unfinished_;
  std::uint64_t first_ = 0;  // the number of its first line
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
    if (!text.empty() && !text.starts_with('#')) lines.add(line, number, unit);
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
