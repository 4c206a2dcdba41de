#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

// Tables whose rows refer to each other by number. Each table has an id type of its own, declared as
// `enum class StreamId : std::uint32_t {}`, so that `streams[op.name]` does not compile.
namespace rlinsight {

template <typename Id>
  requires std::is_enum_v<Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

// An id or nothing, in half the size of a std::optional.
template <typename Id>
class OptionalId {
 public:
  constexpr OptionalId() = default;
  constexpr OptionalId(Id id) : id_(id) {}

  constexpr explicit operator bool() const { return id_ != kNone; }
  constexpr Id operator*() const { return id_; }
  friend constexpr bool operator==(OptionalId, OptionalId) = default;

 private:
  static constexpr Id kNone{std::numeric_limits<std::uint32_t>::max()};
  Id id_ = kNone;
};

// The ids from `first` up to but without `last`, for a range-based loop.
template <typename Id>
struct IdRange {
  struct Iterator {
    std::uint32_t index = 0;

    Id operator*() const { return Id{index}; }
    void operator++() { ++index; }
    friend bool operator==(Iterator, Iterator) = default;
  };

  Id first{};
  Id last{};

  [[nodiscard]] Iterator begin() const { return {index_of(first)}; }
  [[nodiscard]] Iterator end() const { return {index_of(last)}; }
};

// A vector whose subscript is an Id.
template <typename Id, typename Row>
class IdTable : public std::vector<Row> {
 public:
  using std::vector<Row>::vector;

  Row& operator[](Id id) { return std::vector<Row>::operator[](index_of(id)); }
  const Row& operator[](Id id) const { return std::vector<Row>::operator[](index_of(id)); }

  [[nodiscard]] bool has(Id id) const { return index_of(id) < this->size(); }
  [[nodiscard]] Id next_id() const { return static_cast<Id>(this->size()); }
  [[nodiscard]] IdRange<Id> ids() const { return {Id{}, next_id()}; }

  Id add(Row row) {
    this->push_back(std::move(row));
    return static_cast<Id>(this->size() - 1);
  }
};

}  // namespace rlinsight
