#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace rlinsight {

// The global ranks of a process group, in its order. Evenly spaced ones are not spelt out, since each of ten
// thousand captures would spell out ten thousand.
class RankList {
 public:
  RankList() = default;
  explicit RankList(std::vector<std::int64_t> ranks)
      : listed_(std::move(ranks)), size_(std::ssize(listed_)) {}
  // `stride` is positive.
  RankList(std::int64_t first, std::int64_t stride, std::int64_t size)
      : first_(first), stride_(stride), size_(size) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::int64_t operator[](std::int64_t place) const {
    return listed_.empty() ? first_ + place * stride_ : listed_[static_cast<std::size_t>(place)];
  }
  [[nodiscard]] auto all() const {
    return std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(size_)) |
           std::views::transform([this](std::int64_t place) { return (*this)[place]; });
  }

  // The lowest and the highest. It must not be empty.
  [[nodiscard]] std::ranges::minmax_result<std::int64_t> bounds() const {
    if (listed_.empty()) return {first_, (*this)[size_ - 1]};
    return std::ranges::minmax(listed_);
  }

  [[nodiscard]] std::optional<std::int64_t> place_of(std::int64_t rank) const {
    if (rank < first_ && listed_.empty()) return std::nullopt;
    const std::int64_t place =
        listed_.empty() ? (rank - first_) / stride_ : std::ranges::find(listed_, rank) - listed_.begin();
    return place < size_ && (*this)[place] == rank ? std::optional(place) : std::nullopt;
  }

 private:
  std::vector<std::int64_t> listed_;
  std::int64_t first_ = 0;
  std::int64_t stride_ = 1;
  std::int64_t size_ = 0;
};

}  // namespace rlinsight
