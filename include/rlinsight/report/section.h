#pragma once

#include <string>
#include <vector>

namespace rlinsight {

// A part of the text summary. All its strings are plain text; each renderer escapes them in its own way.
struct Section {
  std::string title;
  std::string text;
  std::vector<std::string> bullets;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
  std::size_t text_columns = 1;  // the others hold numbers, and are aligned to the right
  bool in_terminal = true;
  bool folded = false;  // in Markdown, behind a disclosure triangle
  bool opens = false;   // it stands before the findings
};

}  // namespace rlinsight
