#pragma once

#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sums.h"

namespace rlinsight {

// Numbers the different shapes of a run, since thousands of captures repeat them.
class ShapePool {
 public:
  std::uint32_t intern(ShapeKind shape) {
    return ids_.try_emplace(std::move(shape), static_cast<std::uint32_t>(ids_.size())).first->second;
  }

  // By number.
  std::vector<ShapeKind> take() {
    std::vector<ShapeKind> shapes(ids_.size());
    while (!ids_.empty()) {
      auto entry = ids_.extract(ids_.begin());
      shapes[entry.mapped()] = std::move(entry.key());
    }
    return shapes;
  }

 private:
  struct Hash {
    std::size_t operator()(const ShapeKind& shape) const {
      const std::hash<std::string> of_text;
      std::size_t hash = of_text(shape.dims);
      boost::hash_combine(hash, of_text(shape.types));
      boost::hash_combine(hash, shape.name);
      boost::hash_combine(hash, shape.cost ? shape.cost->flops : 0);
      boost::hash_combine(hash, shape.cost ? shape.cost->bytes.value_or(0) : 0);
      return hash;
    }
  };

  std::unordered_map<ShapeKind, std::uint32_t, Hash> ids_;
};

}  // namespace rlinsight
