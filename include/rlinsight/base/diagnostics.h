#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rlinsight {

// A note informs, a warning marks a repair or a doubt, and a loss means that data is missing from the report.
enum class Severity : std::uint8_t { Note, Warning, Loss };

// One kind of trouble with the input. The kinds are listed in files called problems.h.
struct Problem {
  std::string_view code;
  Severity severity;
  std::string_view advice;
};

struct Diagnostic {
  Severity severity = Severity::Note;
  std::string code;
  std::string file;  // relative to input.path; empty when it concerns the whole run
  std::uint64_t count = 1;
  std::string message;  // the cause, then what to do
};

using Diagnostics = std::vector<Diagnostic>;

// `cause` is a sentence without its full stop; the problem's advice follows it.
Diagnostic diagnose(const Problem& problem, std::string_view file, std::string_view cause,
                    std::uint64_t count = 1);

std::string_view severity_name(Severity severity);
bool any_loss(const Diagnostics& diagnostics);

}  // namespace rlinsight
