#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rlinsight {

// A part of the text summary. All its strings are plain text; each renderer escapes them in its own way.
struct Section {
  // In the order of the text. The first screen has the first three places, and the details that fit. The
  // terminal shows no more, and summary.md folds the rest.
  enum class Place : std::uint8_t {
    Change,  // against a baseline
    Lead,    // the step's time and the plan; the findings follow
    Next,    // what the reader must not miss after the findings
    Detail,
    Appendix,
  };

  std::string title;
  std::string text;
  std::vector<std::string> bullets;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
  std::size_t text_columns = 1;  // the others hold numbers, and are aligned to the right
  Place place = Place::Detail;
};

}  // namespace rlinsight
