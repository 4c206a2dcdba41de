#include "process_frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/text.h"
#include "stack_profile.h"

namespace rlinsight {
namespace {

constexpr std::string_view kProcess = "process ";

std::string_view head_of(std::string_view process_frame) {
  return process_frame.substr(0, process_frame.find(':'));
}

// With its closing quote, if it has one.
std::string_view command_of(std::string_view process_frame) {
  return process_frame.substr(head_of(process_frame).size() + 2);
}

// Only Python's options that are known to take no value are passed over, since a value could be a secret.
std::string python_target(const std::vector<std::string_view>& words) {
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string_view word = words[index];
    if (!word.starts_with('-')) return fmt::format(" {}", without_folders(word));
    if (word == "-m" && index + 1 < words.size()) return fmt::format(" -m {}", words[index + 1]);
    if (word == "-c") return " -c";
    if (word == "-W" || word == "-X") {
      ++index;
    } else if (word.size() == 1 || word.find_first_not_of("bBdEIOPqsSuv", 1) != std::string_view::npos) {
      break;
    }
  }
  return "";
}

std::string program_and_script(std::string_view process_frame) {
  const std::string_view quoted = command_of(process_frame);
  std::string command(quoted.substr(0, quoted.find_first_of("\";\r\n")));
  shorten_home_folders(command);
  std::vector<std::string_view> words = split(command, ' ');
  std::erase(words, "");
  if (words.empty()) return "";
  const std::string program(without_folders(words.front()));
  if (lowercase(program).starts_with("python")) return program + python_target(words);
  const bool runs_script = program.ends_with("sh") && words.size() > 1 && words[1].ends_with(".sh");
  return runs_script ? fmt::format("{} {}", program, without_folders(words[1])) : program;
}

bool can_follow_command(std::string_view frame) {
  return frame.starts_with("thread (") || (frame.ends_with(')') && !text_frame(frame).file.empty());
}

}  // namespace

bool is_process_frame(std::string_view frame) {
  if (!frame.starts_with(kProcess)) return false;
  const std::size_t end = frame.find_first_not_of("0123456789", kProcess.size());
  return end != std::string_view::npos && frame.substr(end).starts_with(":\"");
}

std::string without_arguments(std::string_view process_frame) {
  return fmt::format("{}:\"{}\"", head_of(process_frame), program_and_script(process_frame));
}

std::string process_label(std::string_view process_frame) {
  return fmt::format("{} ({})", head_of(process_frame),
                     shortened(valid_utf8(program_and_script(process_frame)), 60));
}

bool CommandParts::take(std::string_view frame) {
  if (is_process_frame(frame)) {
    frame = command_of(frame);
    has_own_quotes_ = false;
  } else if (!is_open()) {
    // In `sh -c T="x"; run`, the quote before the semicolon closes nothing.
    const bool goes_on = state_ == State::Closed && has_own_quotes_ && !can_follow_command(frame);
    if (!goes_on) {
      state_ = State::Outside;
      return false;
    }
  }
  state_ = frame.ends_with('"') ? State::Closed : State::Open;
  has_own_quotes_ = has_own_quotes_ || std::ranges::count(frame, '"') > (is_open() ? 0 : 1);
  return true;
}

}  // namespace rlinsight
