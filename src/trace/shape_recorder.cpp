#include "shape_recorder.h"

namespace rlinsight {

bool ShapeRecorder::has_room() {
  const bool fits = text_bytes_ + key_.size() <= kMostTextBytes;
  if (!fits) ++left_out_;
  return fits;
}

OptionalId<ShapeId> ShapeRecorder::add(Shape shape) {
  text_bytes_ += key_.size();
  const bool is_empty = shape.inputs.empty() && shape.outputs.empty();
  keys_.intern(key_);
  return ids_.emplace_back(is_empty ? OptionalId<ShapeId>() : trace_.shapes.add(std::move(shape)));
}

void ShapeRecorder::describe_last_host_op(OptionalId<ShapeId> shape) {
  if (shape) set_latest(of_host_ops_, trace_.host_ops.size(), shape);
}

void ShapeRecorder::describe_last_device_op(OptionalId<ShapeId> shape) {
  if (shape) set_latest(of_device_ops_, trace_.ops.size(), shape);
}

void ShapeRecorder::finish(const Arrivals<HostOpId>& host_ops, const Arrivals<DeviceOpId>& device_ops) {
  trace_.host_op_shapes = host_ops.by_id(std::move(of_host_ops_));
  trace_.device_op_shapes = device_ops.by_id(std::move(of_device_ops_));
  if (name_reader_ == nullptr) return;
  for (const RangeId id : trace_.ranges.ids())
    trace_.range_shapes.set(id, name_reader_(trace_.names[trace_.ranges[id].name], *this),
                            trace_.ranges.size());
}

}  // namespace rlinsight
