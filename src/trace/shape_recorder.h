#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "arrivals.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Stores each distinct shape once, and notes which events have it.
class ShapeRecorder {
 public:
  explicit ShapeRecorder(Trace& trace) : trace_(trace) {}

  // The shape that `texts` spell. A model repeats a few thousand shapes millions of times, so `parse` is
  // called only for texts that are new.
  template <typename Parse>
  OptionalId<ShapeId> intern(std::initializer_list<std::string_view> texts, const Parse& parse) {
    key_.clear();
    for (const std::string_view text : texts) key_.append(text).push_back('\0');
    if (const auto known = keys_.find(key_)) return ids_[*known];
    return has_room() ? add(parse()) : OptionalId<ShapeId>();
  }

  // Spares `find` where `text`, which is cheaper to get than the shape's own texts, has been seen before. It
  // must hold all of those, and may hold more.
  template <typename Find>
  OptionalId<ShapeId> recall(std::string_view text, const Find& find) {
    if (const auto known = recalled_texts_.find(text)) return recalled_[*known];
    const OptionalId<ShapeId> shape = find();
    if (shape && recalled_bytes_ + text.size() <= kMostRecalledBytes) {
      recalled_bytes_ += text.size();
      recalled_texts_.intern(text);
      recalled_.push_back(shape);
    }
    return shape;
  }

  void describe_last_host_op(OptionalId<ShapeId> shape);
  void describe_last_device_op(OptionalId<ShapeId> shape);

  // For a parser whose ranges are operators: how to find the shape in a range's name.
  using NameReader = OptionalId<ShapeId> (*)(std::string_view name, ShapeRecorder& shapes);
  void read_range_names(NameReader reader) { name_reader_ = reader; }

  // Events that have no shape because the limit was reached.
  [[nodiscard]] std::uint64_t left_out() const { return left_out_; }
  void finish(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops);  // after the names

 private:
  static constexpr std::size_t kMostTextBytes = std::size_t{32} << 20U;  // parsed, ten times as much
  static constexpr std::size_t kMostRecalledBytes = std::size_t{4} << 20U;

  bool has_room();
  OptionalId<ShapeId> add(Shape shape);

  Trace& trace_;
  NameReader name_reader_ = nullptr;
  std::string key_;
  NamePool keys_;
  std::vector<OptionalId<ShapeId>> ids_;  // by key
  std::size_t text_bytes_ = 0;
  NamePool recalled_texts_;
  std::vector<OptionalId<ShapeId>> recalled_;
  std::size_t recalled_bytes_ = 0;
  std::uint64_t left_out_ = 0;
  std::vector<OptionalId<ShapeId>> of_host_ops_;    // by arrival
  std::vector<OptionalId<ShapeId>> of_device_ops_;  // likewise
};

}  // namespace rlinsight
