#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "rlinsight/base/diagnostics.h"

namespace rlinsight {

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, Usage = 2, GateFailed = 3, InputLost = 4 };

// The project's one exception type. Its message gives the cause and what to do about it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ExitCode code = ExitCode::Failed)
      : std::runtime_error(message), code_(code) {}
  // For a file's fault that has an entry in the catalogue, which then gives the advice.
  Error(const std::string& cause, const Problem& problem) : std::runtime_error(cause), problem_(&problem) {}
  [[nodiscard]] ExitCode code() const { return code_; }
  [[nodiscard]] const Problem* problem() const { return problem_; }

 private:
  ExitCode code_ = ExitCode::Failed;
  const Problem* problem_ = nullptr;
};

// The diagnostic for a file whose reading threw: the error's own problem, or else `usual`.
inline Diagnostic diagnose(const Problem& usual, std::string_view file, const std::exception& failure) {
  const auto* const error = dynamic_cast<const Error*>(&failure);
  return diagnose(error != nullptr && error->problem() != nullptr ? *error->problem() : usual, file,
                  failure.what());
}

}  // namespace rlinsight
