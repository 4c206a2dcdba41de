#include <algorithm>
#include <array>

#include "rlinsight/base/text.h"
#include "rlinsight/trace/shape.h"

namespace rlinsight {
namespace {

struct DataTypeRow {
  DataType type;
  std::int64_t bytes;
  std::array<std::string_view, 5> names;  // C++'s, torch's, HCCL's and CANN's, in lower case
};

constexpr std::array<DataTypeRow, 16> kDataTypes{{
    {DataType::Bool, 1, {"bool"}},
    {DataType::Int8, 1, {"signed char", "char", "int8"}},
    {DataType::UInt8, 1, {"unsigned char", "byte", "uint8"}},
    {DataType::Int16, 2, {"short int", "short", "int16"}},
    {DataType::UInt16, 2, {"short unsigned int", "unsigned short", "uint16"}},
    {DataType::Int32, 4, {"int", "int32"}},
    {DataType::UInt32, 4, {"unsigned int", "uint32"}},
    {DataType::Int64, 8, {"long int", "long", "long long", "int64"}},
    {DataType::UInt64, 8, {"long unsigned int", "unsigned long", "uint64"}},
    {DataType::Float8, 1, {"float8", "hifloat8"}},
    {DataType::Float16, 2, {"half", "fp16", "float16"}},
    {DataType::BFloat16, 2, {"bfloat16", "bfp16", "bf16"}},
    {DataType::Float32, 4, {"float", "fp32", "float32"}},
    {DataType::Float64, 8, {"double", "fp64", "float64"}},
    {DataType::Complex64, 8, {"complex<float>", "complexfloat", "complex64"}},
    {DataType::Complex128, 16, {"complex<double>", "complexdouble", "complex128"}},
}};

}  // namespace

DataType data_type_named(std::string_view name) {
  if (name.starts_with("c10::")) name.remove_prefix(5);
  if (name.starts_with("DT_")) name.remove_prefix(3);
  // "Float8_e4m3fn" and its siblings differ only in how they spend their eight bits.
  const std::string plain = lowercase(name.substr(0, name.find('_')));
  if (plain.empty()) return DataType::Unknown;
  for (const DataTypeRow& row : kDataTypes) {
    if (std::ranges::find(row.names, plain) != row.names.end()) return row.type;
  }
  return DataType::Unknown;
}

std::optional<std::int64_t> size_in_bytes(std::optional<std::int64_t> elements, DataType type) {
  constexpr std::int64_t kMostElements = std::int64_t{1} << 48;
  const auto* const row = std::ranges::find(kDataTypes, type, &DataTypeRow::type);
  if (row == kDataTypes.end() || !elements || *elements < 0 || *elements > kMostElements) return std::nullopt;
  return *elements * row->bytes;
}

}  // namespace rlinsight
