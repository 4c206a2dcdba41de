#pragma once

#include <optional>
#include <vector>

#include "rlinsight/base/name_pool.h"

namespace rlinsight {

// What was found out about each name, so that its text is looked at once and not for every event.
template <typename Fact>
class NameMemo {
 public:
  template <typename Find>
  Fact get(NameId name, const Find& find) {
    if (name >= facts_.size()) facts_.resize(std::size_t{name} + 1);
    std::optional<Fact>& known = facts_[name];
    if (!known) known = find();
    return *known;
  }

 private:
  std::vector<std::optional<Fact>> facts_;
};

}  // namespace rlinsight
