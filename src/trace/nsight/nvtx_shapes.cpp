#include "nvtx_shapes.h"

#include "../json_lists.h"

namespace rlinsight {

OptionalId<ShapeId> shape_in_range_name(std::string_view name, ShapeRecorder& shapes) {
  constexpr std::string_view kLabel = ", sizes = ";
  const std::size_t label = name.find(kLabel);
  if (label == std::string_view::npos) return {};
  std::string_view sizes = name.substr(label + kLabel.size());
  sizes = sizes.substr(0, sizes.find(", input_op_ids"));
  return shapes.intern({sizes}, [sizes] {
    Shape shape;
    for (const JsonValue& dims : elements_of(sizes)) shape.inputs.push_back({.dims = integers_of(dims.raw)});
    return shape;
  });
}

}  // namespace rlinsight
