#include "rlinsight/io/torch_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "tensor_types.h"
#include "zip_archive.h"

namespace rlinsight {
namespace torch_file {
namespace {

using namespace std::string_view_literals;

// Their arguments start with storage, offset, shape and strides.
constexpr std::array kRebuilders{"torch._utils._rebuild_tensor"sv, "torch._utils._rebuild_tensor_v2"sv,
                                 "torch._utils._rebuild_tensor_v3"sv,
                                 "torch_npu.utils.storage._rebuild_npu_tensor"sv};
// Their first argument is a tensor.
constexpr std::array kWrappers{"torch._utils._rebuild_parameter"sv,
                               "torch._utils._rebuild_parameter_with_state"sv,
                               "torch._utils._rebuild_device_tensor_from_cpu_tensor"sv};
// A tensor with Python attributes: (rebuilder, class, arguments, attributes).
constexpr std::string_view kWithAttributes = "torch._tensor._rebuild_from_type_v2";
constexpr std::array kPlainNames{"torch.storage.UntypedStorage"sv, "torch.Tensor"sv, "torch.Size"sv,
                                 "torch.device"sv, "torch_npu.npu._format.Format"sv};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool describes_tensors(std::string_view name) {
  return is_among(kRebuilders, name) || is_among(kWrappers, name) || name == kWithAttributes ||
         is_among(kPlainNames, name) || tensor_type_named(name) != nullptr;
}

Pickle main_pickle(ZipArchive& archive) {
  const auto bytes = archive.read("data.pkl");
  if (!bytes) throw Error("its archive has no data.pkl, so torch.save did not write it");
  return Pickle::parse(*bytes, {.allows = describes_tensors, .max_memory = std::uint64_t{2} << 30U});
}

PickleValue rebuild_arguments(PickleValue value) {
  while (value.kind() == PickleKind::Call && is_among(kWrappers, value[0].text())) value = value[1][0];
  if (value.kind() == PickleKind::Call) {
    if (is_among(kRebuilders, value[0].text())) return value[1];
    if (value[0].text() == kWithAttributes && is_among(kRebuilders, value[1][0].text())) return value[1][2];
  }
  throw Error("it has something else where a tensor should be");
}

// A dtype among the arguments comes first, since an untyped storage has none.
const TensorType& type_of(PickleValue arguments, PickleValue storage_class) {
  for (const PickleValue name : {arguments[6], storage_class}) {
    if (const TensorType* type = tensor_type_named(name.text())) return *type;
  }
  throw Error("its tensor has no known dtype");
}

std::size_t extent(PickleValue value) {
  const auto number = value.integer();
  if (!number || *number < 0) throw Error("its tensor has an invalid offset, shape or stride");
  return static_cast<std::size_t>(*number);
}

std::vector<std::size_t> extents(PickleValue tuple) {
  constexpr std::size_t kMostDimensions = 64;
  if (tuple.kind() == PickleKind::Call) tuple = tuple[1][0];  // torch.Size
  if ((tuple.kind() != PickleKind::Tuple && tuple.kind() != PickleKind::List) ||
      tuple.size() > kMostDimensions)
    throw Error("its tensor has an invalid shape or strides");
  std::vector<std::size_t> numbers(tuple.size());
  for (std::size_t index = 0; index < numbers.size(); ++index) numbers[index] = extent(tuple[index]);
  return numbers;
}

void swap_bytes(std::string& storage, std::size_t width) {
  for (std::size_t at = 0; at + width <= storage.size(); at += width)
    std::reverse(&storage[at], &storage[at + width]);
}

}  // namespace
}  // namespace torch_file

void Tensor::lay_out(PickleValue arguments) {
  offset_ = torch_file::extent(arguments[1]);
  shape_ = torch_file::extents(arguments[2]);
  strides_ = torch_file::extents(arguments[3]);
  if (shape_.size() != strides_.size()) throw Error("its tensor's shape and strides differ in length");
  if (std::ranges::count(shape_, 0) > 0) {
    size_ = 0;
    return;
  }
  // In doubles, which cannot overflow and are exact far beyond any storage's size.
  double elements = 1;
  auto last = static_cast<double>(offset_);
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    elements *= static_cast<double>(shape_[axis]);
    last += static_cast<double>(shape_[axis] - 1) * static_cast<double>(strides_[axis]);
  }
  const std::size_t stored = storage_.size() / (type_->width * (type_->complex ? 2 : 1));
  if (last >= static_cast<double>(stored))
    throw Error(fmt::format("its tensor reaches beyond the {} of its storage", counted(stored, "element")));
  // A stride of 0 repeats elements, so a tiny file could claim any size.
  constexpr std::size_t kMostRepeated = std::size_t{1} << 22U;
  if (elements > static_cast<double>(std::max(stored, kMostRepeated)))
    throw Error(fmt::format("its tensor expands {} to {:.0f}, which is too many", counted(stored, "element"),
                            elements));
  size_ = static_cast<std::size_t>(elements);
}

double Tensor::element(std::size_t place) const {
  if (!type_->complex) return type_->decode(&storage_[place * type_->width]);
  const char* const real = &storage_[2 * place * type_->width];
  return type_->decode(real + type_->width) == 0 ? type_->decode(real)
                                                 : std::numeric_limits<double>::quiet_NaN();
}

void Tensor::read(std::size_t first, std::span<double> out) const {
  if (first > size_ || out.size() > size_ - first) throw Error("its tensor has too few elements");
  const std::size_t row_length = shape_.empty() ? 1 : shape_.back();
  const std::size_t stride = strides_.empty() ? 0 : strides_.back();
  for (std::size_t done = 0; done < out.size();) {
    std::size_t place = offset_;
    for (std::size_t axis = shape_.size(), rest = first + done; axis-- > 0; rest /= shape_[axis])
      place += rest % shape_[axis] * strides_[axis];
    const std::size_t row_end = std::min(out.size(), done + row_length - (first + done) % row_length);
    for (; done < row_end; ++done, place += stride) out[done] = element(place);
  }
}

std::vector<double> Tensor::values() const {
  std::vector<double> all(size_);
  read(0, all);
  return all;
}

TorchFile::TorchFile(const std::filesystem::path& path)
    : archive_(std::make_unique<ZipArchive>(path)),
      pickle_(torch_file::main_pickle(*archive_)),
      big_endian_(archive_->read("byteorder") == "big") {}

TorchFile::~TorchFile() = default;

Tensor TorchFile::tensor(PickleValue value) {
  const PickleValue arguments = torch_file::rebuild_arguments(value);
  const PickleValue id = arguments[0][0];  // ("storage", class, key, device, elements)
  if (arguments[0].kind() != PickleKind::PersistentId || id[0].text() != "storage")
    throw Error("its tensor has no storage");
  const std::string entry = fmt::format("data/{}", id[2].text());
  auto storage = archive_->read(entry);
  if (!storage) throw Error(fmt::format("its archive lacks {}", shortened(printable(entry), 80)));

  Tensor tensor;
  tensor.type_ = &torch_file::type_of(arguments, id[1]);
  tensor.storage_ = std::move(*storage);
  if (big_endian_) torch_file::swap_bytes(tensor.storage_, tensor.type_->width);
  tensor.lay_out(arguments);
  return tensor;
}

}  // namespace rlinsight
