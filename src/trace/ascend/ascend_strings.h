#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <string_view>

#include "rlinsight/io/database.h"

namespace rlinsight {

// The table STRING_IDS, by which all others name their texts.
class AscendStrings {
 public:
  explicit AscendStrings(Database& database) {
    database.scan("STRING_IDS", {"id", "value"}, [this](Row row) {
      if (row[0].integer) strings_[*row[0].integer] = row[1].text.value_or("");
    });
  }

  // A cell that is no known id is its own text.
  std::string_view operator()(const Cell& id) const {
    const auto found = id.integer ? strings_.find(*id.integer) : strings_.end();
    return found == strings_.end() ? id.text.value_or("") : found->second;
  }

  [[nodiscard]] bool any_of(bool (*fits)(std::string_view)) const {
    return std::ranges::any_of(strings_, [&](const auto& entry) { return fits(entry.second); });
  }

 private:
  boost::unordered_flat_map<std::int64_t, std::string> strings_;
};

}  // namespace rlinsight
