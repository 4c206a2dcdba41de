#pragma once

#include <cstdint>
#include <deque>
#include <memory_resource>
#include <optional>
#include <string_view>

#include "rlinsight/io/pickle.h"

namespace rlinsight {
namespace pickle {

// A kind in the low four bits. Above them is an integer, or an index into the store's table for that kind.
using Cell = std::uint64_t;
inline constexpr unsigned kKindBits = 4;

constexpr Cell make_cell(PickleKind kind, std::uint64_t payload) {
  return payload << kKindBits | static_cast<Cell>(kind);
}
constexpr PickleKind kind_of(Cell cell) { return static_cast<PickleKind>(cell & ((1U << kKindBits) - 1)); }
constexpr std::uint64_t index_of(Cell cell) { return cell >> kKindBits; }
constexpr std::int64_t integer_of(Cell cell) { return static_cast<std::int64_t>(cell) >> kKindBits; }
constexpr bool is_container(Cell cell) { return kind_of(cell) >= PickleKind::List; }

struct Container {
  Cell* items = nullptr;  // a Dict's keys and values alternate
  std::uint32_t size = 0;
  std::uint8_t depth = 1;
  bool has_room = false;  // `items` has room up to the next power of two
  bool nested = false;    // another container holds it
};

struct Number {
  double value = 0;
  std::optional<std::int64_t> exact;
};

}  // namespace pickle

struct PickleStore {
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::deque<pickle::Container> containers{&arena};
  std::pmr::deque<std::string_view> texts{&arena};
  std::pmr::deque<pickle::Number> numbers{&arena};
};

}  // namespace rlinsight
