#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace rlinsight {

// Makes malloc return large freed blocks to the system. By default glibc keeps those of up to 32 MiB, and a
// vector leaves one behind each time it grows. Call it at the start of the program.
void give_back_large_blocks();

// Gives the whole pages within `bytes` back to the system. Their content is lost.
void discard_pages(std::span<std::byte> bytes);

// While std::vector reallocates, it holds its items twice, which would be the peak memory of a large capture.
// This releases each part of the old storage as soon as it is copied.
template <typename Item>
[[gnu::noinline]] void double_capacity(std::vector<Item>& items) {
  static_assert(std::is_trivially_copyable_v<Item>);
  constexpr std::size_t kPart = (std::size_t{2} << 20U) / sizeof(Item);
  std::vector<Item> larger;
  larger.reserve(std::max<std::size_t>(2 * items.size(), 16));
  for (std::span rest(items); !rest.empty();) {
    const std::span part = rest.first(std::min(kPart, rest.size()));
    larger.insert(larger.end(), part.begin(), part.end());
    rest = rest.subspan(part.size());
    if (!rest.empty()) discard_pages(std::as_writable_bytes(part));
  }
  items.swap(larger);
}

// push_back for a vector that may come to hold millions.
template <typename Item>
void append_to_large(std::vector<Item>& items, const std::type_identity_t<Item> item) {
  if (items.size() == items.capacity()) double_capacity(items);
  items.push_back(item);
}

}  // namespace rlinsight
