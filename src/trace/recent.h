#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace rlinsight {

// The answers for the last few keys. Millions of events take turns among a few threads or streams, and this
// spares parsing and looking up each one's.
template <typename Key, typename Value>
class Recent {
 public:
  template <typename Asked, typename Find>
  Value get(const Asked& key, const Find& find) {
    if (used_ > 0 && entries_[latest_].first == key) return entries_[latest_].second;
    for (std::size_t at = 0; at < used_; ++at) {
      if (entries_[at].first == key) return entries_[latest_ = at].second;
    }
    const Value value = find();
    latest_ = added_++ % entries_.size();
    used_ = std::max(used_, latest_ + 1);
    entries_[latest_].first = key;
    return entries_[latest_].second = value;
  }

 private:
  std::array<std::pair<Key, Value>, 8> entries_{};
  std::size_t used_ = 0;
  std::size_t added_ = 0;
  std::size_t latest_ = 0;
};

}  // namespace rlinsight
