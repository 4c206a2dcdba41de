// With --subprocesses, py-spy starts each stack with a frame for its process and for each of that one's
// parents: `process 12:"python train.py --hf-token …"`. Arguments can be secrets, so none may reach an
// output.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rlinsight {

bool is_process_frame(std::string_view frame);

// Keeps the program, and the script or module that it runs: `process 12:"python train.py"`.
std::string without_arguments(std::string_view process_frame);

// The same as a thread's label shows it: "process 12 (python train.py)".
std::string process_label(std::string_view process_frame);

// py-spy escapes nothing, so in folded text and in an SVG each semicolon of a command starts another frame.
// This is given a stack's frames in order, and tells which are parts of a command.
class CommandParts {
 public:
  bool take(std::string_view frame);

  // Whether the last frame was such a part, and whether it lacked the closing quote.
  [[nodiscard]] bool took_last() const { return state_ != State::Outside; }
  [[nodiscard]] bool is_open() const { return state_ == State::Open; }

  // The command goes on in the next line.
  void reopen() { state_ = State::Open; }

 private:
  enum class State : std::uint8_t { Outside, Open, Closed };

  State state_ = State::Outside;
  bool has_own_quotes_ = false;
};

}  // namespace rlinsight
