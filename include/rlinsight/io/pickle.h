#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

// Reads Python's pickles (protocols 2 to 5) as data. Nothing is imported or called: a name must be allowed by
// the caller, and a call stays a record of what would have been called.
//
// A value takes 8 bytes and a container 16 more, in one arena. What the pickle shares stays shared, so memory
// grows with the file and never with what it would expand to. Cycles are refused and depth is bounded.
namespace rlinsight {

enum class PickleKind : std::uint8_t {
  None,
  Bool,
  Integer,
  Float,  // also an integer beyond 60 bits, which integer() still gives exactly if it fits in 64
  Text,
  Bytes,
  Name,  // a class or function; text() is "module.name"
  List,  // also a set
  Tuple,
  Dict,
  Call,         // [0] is the Name, [1] the Tuple of arguments
  PersistentId  // [0] is the id
};

struct PickleStore;

// A view of one value, valid as long as its Pickle. Asking for what is not there gives None, so lookups
// chain.
class PickleValue {
 public:
  PickleValue() = default;
  PickleValue(const PickleStore* store, std::uint64_t cell) : store_(store), cell_(cell) {}

  [[nodiscard]] PickleKind kind() const;
  [[nodiscard]] bool is_none() const { return kind() == PickleKind::None; }
  [[nodiscard]] std::optional<std::int64_t> integer() const;  // a Bool is 0 or 1
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::string_view text() const;  // of Text, Bytes or a Name, as stored: maybe not valid UTF-8

  [[nodiscard]] std::size_t size() const;           // items, or a Dict's pairs; 0 for anything else
  PickleValue operator[](std::size_t index) const;  // an item, or a Dict's value
  [[nodiscard]] PickleValue key(std::size_t index) const;
  [[nodiscard]] PickleValue find(std::string_view name) const;  // searches a Dict's keys one by one

  // Equal for two references to one container or text. Work on shared values should be cached by it, since a
  // small file can refer to a large value very often.
  [[nodiscard]] std::uint64_t identity() const { return cell_; }

 private:
  const PickleStore* store_ = nullptr;
  std::uint64_t cell_ = 0;
};

struct PickleOptions {
  // Which "module.name" may appear. collections.OrderedDict always may, and gives a Dict.
  bool (*allows)(std::string_view name) = nullptr;
  std::uint64_t max_memory = std::uint64_t{8} << 30U;
};

inline constexpr unsigned kMaxPickleDepth = 200;

class Pickle {
 public:
  // Both throw Error with the cause alone, as a sentence without its full stop. A file may be gzipped.
  static Pickle parse(std::string_view bytes, const PickleOptions& options = {});
  static Pickle read(const std::filesystem::path& path, const PickleOptions& options = {});

  [[nodiscard]] PickleValue root() const { return {store_.get(), root_}; }

 private:
  Pickle(std::shared_ptr<const PickleStore> store, std::uint64_t root)
      : store_(std::move(store)), root_(root) {}

  std::shared_ptr<const PickleStore> store_;
  std::uint64_t root_;
};

}  // namespace rlinsight
