#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace rlinsight {

using NameId = std::uint32_t;

// Stores each distinct name once, and numbers them in order of arrival.
class NamePool {
 public:
  NamePool() = default;
  // The index points into the storage, so a copy would dangle.
  NamePool(const NamePool&) = delete;
  NamePool& operator=(const NamePool&) = delete;
  NamePool(NamePool&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque allocates
  NamePool& operator=(NamePool&&) = default;

  NameId intern(std::string_view name);
  [[nodiscard]] const std::string& operator[](NameId id) const { return names_[id]; }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, NameId> ids_;
};

}  // namespace rlinsight
