#include "rlinsight/base/diagnostics.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/home_folders.h"

namespace rlinsight {

Diagnostic diagnose(const Problem& problem, std::string_view file, std::string_view cause,
                    std::uint64_t count) {
  std::string message = fmt::format("{}.{}{}", cause, problem.advice.empty() ? "" : " ", problem.advice);
  shorten_home_folders(message);
  return {problem.severity, std::string(problem.code), std::string(file), count, std::move(message)};
}

std::string_view severity_name(Severity severity) {
  if (severity == Severity::Loss) return "loss";
  return severity == Severity::Warning ? "warning" : "note";
}

bool any_loss(const Diagnostics& diagnostics) {
  return std::ranges::any_of(diagnostics,
                             [](const Diagnostic& one) { return one.severity == Severity::Loss; });
}

}  // namespace rlinsight
