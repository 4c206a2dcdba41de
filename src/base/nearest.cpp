#include "rlinsight/base/nearest.h"

#include <algorithm>
#include <numeric>

#include "rlinsight/base/text.h"

namespace rlinsight {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 120;
  const std::string wanted = lowercase(word.substr(0, kLongestCompared));
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return edit_distance(wanted, lowercase(candidate));
  });
}

}  // namespace rlinsight
