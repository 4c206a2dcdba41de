#include "rlinsight/base/name_pool.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rlinsight {
namespace {

// Sixteen bytes for each multiplication.
std::uint32_t hash_of_name(std::string_view name) {
  const auto word = [&](std::size_t at) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, name.data() + at, sizeof bytes);
    return bytes;
  };
  std::uint64_t hash = name.size();
  const auto mix = [&](std::uint64_t first, std::uint64_t second) {
    const __uint128_t product =
        __uint128_t{first ^ 0x9E3779B97F4A7C15U} * (second ^ hash ^ 0xD6E8FEB86659FD93U);
    hash = static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  };
  const std::size_t size = name.size();
  if (size < 8) {
    std::uint64_t bytes = 0;
    for (const char byte : name) bytes = bytes << 8U | static_cast<unsigned char>(byte);
    mix(bytes, 0);
  } else {
    for (std::size_t at = 0; at + 16 < size; at += 16) mix(word(at), word(at + 8));
    mix(word(size - std::min<std::size_t>(size, 16)), word(size - 8));
  }
  mix(hash, 0);
  return static_cast<std::uint32_t>(hash);
}

}  // namespace

std::size_t NamePool::slot_of(std::string_view name, std::uint32_t hash) const {
  for (std::size_t at = hash;; ++at) {
    at &= slots_.size() - 1;
    const Slot& slot = slots_[at];
    if (slot.name == nullptr || (slot.hash == hash && *slot.name == name)) return at;
  }
}

void NamePool::grow() {
  const std::size_t size = std::max<std::size_t>(2 * slots_.size(), 16);
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
    if (slot.name != nullptr) slots_[slot_of(*slot.name, slot.hash)] = slot;
  }
}

std::optional<NameId> NamePool::find(std::string_view name) const {
  if (slots_.empty()) return std::nullopt;
  const Slot& slot = slots_[slot_of(name, hash_of_name(name))];
  return slot.name == nullptr ? std::nullopt : std::optional(slot.id);
}

NameId NamePool::intern(std::string_view name) {
  if (const auto known = find(name)) return *known;
  const auto id = static_cast<NameId>(names_.size());
  if (2 * names_.size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_of_name(name);
  slots_[slot_of(name, hash)] = {&names_.emplace_back(name), hash, id};
  return id;
}

}  // namespace rlinsight
