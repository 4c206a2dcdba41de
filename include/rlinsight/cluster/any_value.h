#pragma once

#include <memory>
#include <string>
#include <utility>

#include "rlinsight/cluster/wire.h"

namespace rlinsight {

// A type-erased value, such as one view's part of a capture: only that view knows the type. It is encoded
// only if it is sent to another process. Copies share the value.
class AnyValue {
 public:
  AnyValue() = default;

  template <typename T>
  static AnyValue of(T value) {
    AnyValue any;
    any.value_ = std::make_shared<T>(std::move(value));
    any.encode_ = [](const void* own) { return wire::encode(*static_cast<const T*>(own)); };
    return any;
  }

  // In both accessors, T must be the type that the value was constructed from.
  template <typename T>
  [[nodiscard]] T copy() const {
    return value_ ? *static_cast<const T*>(value_.get()) : wire::decode<T>(bytes_);
  }
  template <typename T>
  [[nodiscard]] T take() && {
    if (value_) return std::move(*static_cast<T*>(value_.get()));
    return wire::decode<T>(bytes_);
  }

 private:
  friend wire::Form<AnyValue>;

  std::shared_ptr<void> value_;  // null if it came from another process
  std::string (*encode_)(const void*) = nullptr;
  std::string bytes_;
};

template <>
struct wire::Form<AnyValue> {
  static std::string pack(const AnyValue& any) {
    return any.value_ ? any.encode_(any.value_.get()) : any.bytes_;
  }
  static AnyValue unpack(std::string bytes) {
    AnyValue any;
    any.bytes_ = std::move(bytes);
    return any;
  }
};

}  // namespace rlinsight
