#include "rlinsight/report/csv_cell.h"

#include "rlinsight/base/text.h"

namespace rlinsight {

std::string csv_text(std::string_view name) {
  std::string text = printable(name);
  // A spreadsheet would run a cell that starts like a formula.
  if (trimmed(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace rlinsight
