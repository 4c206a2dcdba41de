#pragma once

#include "../shape_recorder.h"

namespace rlinsight {

// torch's emit_nvtx(record_shapes=True) puts the dims, but no types, in the name of an operator's range:
// "aten::mm, seq = 3, op_id = 9, sizes = [[8, 32], [32, 48]], input_op_ids = [(7,0), (8,0)]".
OptionalId<ShapeId> shape_in_range_name(std::string_view name, ShapeRecorder& shapes);

}  // namespace rlinsight
