#pragma once

#include <string_view>

#include "../shape_recorder.h"

namespace rlinsight {

// Operands as Ascend lists them: "32,4096;4096,1000;" and "float;float;Scalar".
struct AscendOperands {
  std::string_view dims;
  std::string_view types;
};

OptionalId<ShapeId> read_ascend_shape(AscendOperands inputs, AscendOperands outputs, ShapeRecorder& shapes);
// Of an operator in trace_view.json.
OptionalId<ShapeId> read_ascend_shape(std::string_view args, ShapeRecorder& shapes);

}  // namespace rlinsight
