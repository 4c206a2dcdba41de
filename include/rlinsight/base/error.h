#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace rlinsight {

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, Usage = 2, GateFailed = 3, InputLost = 4 };

// The project's one exception type. Its message gives the cause and what to do about it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ExitCode code = ExitCode::Failed)
      : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

}  // namespace rlinsight
