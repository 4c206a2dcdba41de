#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  [[nodiscard]] std::optional<NameId> find(std::string_view name) const;
  [[nodiscard]] const std::string& operator[](NameId id) const { return names_[id]; }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

 private:
  struct Slot {
    const std::string* name = nullptr;
    std::uint32_t hash = 0;
    NameId id = 0;
  };

  // The name's own, or the free one that it would get.
  [[nodiscard]] std::size_t slot_of(std::string_view name, std::uint32_t hash) const;
  void grow();

  std::deque<std::string> names_;
  // Nearly every event of a trace is looked up, and std::unordered_map takes three times as long. A power of
  // two of them, at most half in use.
  std::vector<Slot> slots_;
};

}  // namespace rlinsight
