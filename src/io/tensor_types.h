#pragma once

#include <cstddef>
#include <string_view>

namespace rlinsight {

// One of torch's dtypes.
struct TensorType {
  std::string_view dtype;    // "torch.int64"
  std::string_view storage;  // "torch.LongStorage"; empty for those that only an untyped storage holds
  std::size_t width;         // of a number, in bytes
  double (*decode)(const char* little_endian);
  bool complex = false;  // an element is two numbers
};

// By the name of a dtype or of a storage class. Null if there is none.
const TensorType* tensor_type_named(std::string_view name);

}  // namespace rlinsight
