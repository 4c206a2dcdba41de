#include "ascend_shapes.h"

#include <algorithm>
#include <cctype>

#include "../json_lists.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

bool has_letter(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return std::isalpha(byte) != 0; });
}

// A kernel's dims are in quotes, and an operator's entries on lines of their own.
std::vector<std::string_view> entries_in(std::string_view list) {
  if (list.size() >= 2 && list.starts_with('"')) list = list.substr(1, list.size() - 2);
  std::vector<std::string_view> entries = split(list, ';');
  std::ranges::transform(entries, entries.begin(), [](std::string_view entry) { return trimmed(entry); });
  return entries;
}

std::vector<Operand> operands_in(AscendOperands lists) {
  if (lists.dims == "N/A" || lists.types == "N/A" || (lists.dims.empty() && lists.types.empty())) return {};
  // Some versions of torch_npu fill the columns inputShapes and inputDtypes the wrong way round.
  if (has_letter(lists.dims) && !has_letter(lists.types)) std::swap(lists.dims, lists.types);
  const std::vector<std::string_view> dims = entries_in(lists.dims);
  std::vector<std::string_view> types = entries_in(lists.types);
  if (types.size() != dims.size()) types.assign(dims.size(), {});
  std::vector<Operand> operands;
  operands.reserve(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) {
    operands.push_back({.type_name = valid_utf8(types[i]),
                        .type = data_type_named(types[i]),
                        .dims = integers_of(std::string("[").append(dims[i]).append("]"))});
  }
  return operands;
}

}  // namespace

OptionalId<ShapeId> read_ascend_shape(AscendOperands inputs, AscendOperands outputs, ShapeRecorder& shapes) {
  return shapes.intern({inputs.dims, inputs.types, outputs.dims, outputs.types},
                       [&] { return Shape{operands_in(inputs), operands_in(outputs)}; });
}

OptionalId<ShapeId> read_ascend_shape(std::string_view args, ShapeRecorder& shapes) {
  const std::string_view dims = find_member(args, "\"Input Dims\"").value_or(JsonValue{}).raw;
  const std::string_view types = find_member(args, "\"Input type\"").value_or(JsonValue{}).raw;
  return shapes.intern({dims, types}, [&] {
    return Shape{.inputs = operands_in({decode_json_string(dims), decode_json_string(types)})};
  });
}

}  // namespace rlinsight
