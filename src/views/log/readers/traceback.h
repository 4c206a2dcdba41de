#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "../timer_table.h"

namespace rlinsight::log_view {

// The line that ends a Python traceback.
struct Raised {
  std::string_view prefix;  // of Ray, the scheduler or the logger
  std::string_view name;    // "torch.OutOfMemoryError"
  std::string_view text;    // from the name on
};

// Follows the traceback that is being printed. Other processes' lines may come between its own, which all
// have the same prefix.
class Traceback {
 public:
  explicit Traceback(const TimerTable& table);

  // `start` is where the line says File ". Returns whether it is a frame.
  bool read_frame(std::string_view line, std::size_t start, std::uint64_t number);
  [[nodiscard]] bool is_open(std::uint64_t number) const {
    return latest_frame_ && number - *latest_frame_ <= kLongestGap;
  }
  std::optional<Raised> read_end(std::string_view line, std::uint64_t number);

  // Its outermost function that means a timer: generation inside validation is validation.
  [[nodiscard]] const std::string& function() const { return function_; }

 private:
  static constexpr std::uint64_t kLongestGap = 40;  // lines

  std::set<std::string, std::less<>> functions_;
  std::optional<std::uint64_t> latest_frame_;
  std::string prefix_;
  std::string function_;
};

}  // namespace rlinsight::log_view
