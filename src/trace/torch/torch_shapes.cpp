#include "../json_lists.h"
#include "torch_args.h"

namespace rlinsight {
namespace {

std::string_view raw_member(std::string_view args, std::string_view quoted_key) {
  return find_member(args, quoted_key).value_or(JsonValue{}).raw;
}

// From the key of the first list to the end of the last. Brackets are found much faster than keys.
std::string_view lists_in(std::string_view args) {
  const std::size_t first = args.find('[');
  if (first == std::string_view::npos) return {};
  const std::size_t key = args.rfind('"', args.rfind('"', first) - 1);
  const std::size_t last = args.rfind(']');
  return key < last && last != std::string_view::npos ? args.substr(key, last + 1 - key) : args;
}

// Four lists with an entry for each operand. Older traces have only the first, or the first two.
struct ShapeLists {
  explicit ShapeLists(std::string_view args) : dims(raw_member(args, "\"Input Dims\"")) {
    if (dims.empty()) return;
    types = raw_member(args, "\"Input type\"");
    strides = raw_member(args, "\"Input Strides\"");
    values = raw_member(args, "\"Concrete Inputs\"");
  }

  std::string_view dims;
  std::string_view types;
  std::string_view strides;
  std::string_view values;
};

// A tensor has C++'s name for its elements. "Int" and "Bool" are scalars, in traces of 2021.
DataType element_type(std::string_view name) {
  const bool is_tensor = !name.empty() && name.front() >= 'a';
  return is_tensor ? data_type_named(name) : DataType::Unknown;
}

Shape shape_in(const ShapeLists& lists) {
  const std::vector<JsonValue> dims = elements_of(lists.dims);
  const auto for_each_operand = [&](std::string_view list) {
    std::vector<JsonValue> entries = elements_of(list);
    if (entries.size() != dims.size()) entries.assign(dims.size(), {});
    return entries;
  };
  const std::vector<JsonValue> types = for_each_operand(lists.types);
  const std::vector<JsonValue> strides = for_each_operand(lists.strides);
  const std::vector<JsonValue> values = for_each_operand(lists.values);

  Shape shape{.inputs = std::vector<Operand>(dims.size())};
  for (std::size_t i = 0; i < dims.size(); ++i) {
    Operand& operand = shape.inputs[i];
    operand = {.type_name = decode_json_string(types[i].raw),
               .type = element_type(types[i].raw),
               .dims = integers_of(dims[i].raw),
               .strides = integers_of(strides[i].raw),
               .value = decode_json_string(values[i].raw)};
    for (const JsonValue& entry : elements_of(dims[i].raw)) {
      if (entry.raw.starts_with('[')) operand.tensors.push_back(integers_of(entry.raw));
    }
  }
  return shape;
}

}  // namespace

Shape parse_torch_shape(std::string_view args) { return shape_in(ShapeLists(args)); }

OptionalId<ShapeId> read_torch_shape(std::string_view args, ShapeRecorder& shapes) {
  const std::string_view text = lists_in(args);
  if (text.empty()) return {};
  return shapes.recall(text, [&] {
    const ShapeLists lists(args);
    if (lists.dims.empty()) return OptionalId<ShapeId>();
    return shapes.intern({lists.dims, lists.types, lists.strides, lists.values},
                         [&] { return shape_in(lists); });
  });
}

}  // namespace rlinsight
