#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <limits>
#include <vector>

namespace rlinsight {

// Two indices as one key of a hash table.
constexpr std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32U | low;
}

// A map from a node and a label to a number. Most nodes have one label, such as their only callee. It lies in
// an array by node, next to those of the rest of its stack, since a hash table of millions misses the cache
// at every frame.
class NodeIndex {
 public:
  // The pair's number, which is `next` if the pair is new.
  std::uint32_t intern(std::uint32_t node, std::uint32_t label, std::uint32_t next) {
    if (node >= firsts_.size()) firsts_.resize(std::size_t{node} + 1);
    Entry& first = firsts_[node];
    if (first.number == kNone) first = {label, next};
    if (first.label == label) return first.number;
    return others_.try_emplace(pair_key(node, label), next).first->second;
  }

 private:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  struct Entry {
    std::uint32_t label = 0;
    std::uint32_t number = kNone;
  };

  std::vector<Entry> firsts_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> others_;
};

}  // namespace rlinsight
