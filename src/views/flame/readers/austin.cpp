// Austin writes a line per sample: "P12;T0:13;train.py:main:7;train.py:step:20 1005". The number is in
// microseconds, or in memory mode the bytes by which the process grew.
#include <algorithm>

#include "readers.h"
#include "rlinsight/base/text.h"

namespace rlinsight::stacks {
namespace {

bool is_tagged_number(std::string_view frame, char tag, std::string_view digits = "0123456789") {
  return frame.size() > 1 && frame.front() == tag &&
         frame.find_first_not_of(digits, 1) == std::string_view::npos;
}

// "file:function:line". Before Austin 3 it is "function (file)". The line can be a frame of its own.
FrameName austin_frame(std::string_view frame) {
  if (const FrameName parts = text_frame(frame); !parts.file.empty() || frame.starts_with(':')) return parts;
  const std::size_t line = frame.rfind(':');
  if (line != std::string_view::npos && parse_integer(frame.substr(line + 1))) frame = frame.substr(0, line);
  const std::size_t colon = frame.find(':', 2);  // past a drive's letter
  if (colon == std::string_view::npos) return {frame};
  return {frame.substr(colon + 1), frame.substr(0, colon)};
}

void add_austin_sample(std::string_view stack, FlameUnit unit, double value, Recorder& recorder) {
  const std::vector<std::string_view> frames = split(stack, ';');
  const std::string_view thread = frames[1].substr(frames[1].starts_with("T0:") ? 3 : 1);
  Cursor at =
      recorder.start("thread " + std::string(thread) + " of process " + std::string(frames[0].substr(1)));
  for (std::size_t i = 2; i < frames.size(); ++i) {
    if (!frames[i].empty() && !is_tagged_number(frames[i], 'L'))
      at = recorder.enter(at, austin_frame(frames[i]));
  }
  recorder.add(at, unit, unit == FlameUnit::Milliseconds ? value * 1e3 : value);
}

}  // namespace

bool is_austin_sample(std::string_view line) {
  const std::size_t first = line.find(';');
  if (first == std::string_view::npos || !is_tagged_number(line.substr(0, first), 'P')) return false;
  line.remove_prefix(first + 1);
  return is_tagged_number(line.substr(0, line.find_first_of("; ")), 'T', "0123456789abcdef:-");
}

void read_austin(const std::filesystem::path& path, Recorder& recorder) {
  FlameUnit unit = FlameUnit::Milliseconds;
  TextLines lines(path);
  for (std::string_view line; lines.next(line);) {
    line = trimmed(line);
    if (line.starts_with("# mode: "))
      unit = line.ends_with("memory") ? FlameUnit::Bytes : FlameUnit::Milliseconds;
    if (line.starts_with('#')) continue;
    const std::size_t space = line.rfind(' ');
    // In full mode, the idle state and the memory follow the time.
    const std::string_view metric = line.substr(space + 1, line.find(',', space + 1) - space - 1);
    if (unit == FlameUnit::Bytes && parse_integer(metric).value_or(0) < 0) continue;  // memory was released
    const auto value = parse_weight(metric);
    const std::string_view stack = line.substr(0, space);
    if (value && is_austin_sample(stack) && stack.find('\0') == std::string_view::npos) {
      add_austin_sample(stack, unit, *value, recorder);
    } else {
      recorder.reject(lines.number());
    }
  }
  lines.finish(recorder);
}

}  // namespace rlinsight::stacks
