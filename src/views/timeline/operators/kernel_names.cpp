#include "kernel_names.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "rlinsight/base/signature.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace kernel_names {
namespace {

constexpr std::size_t kLongest = 72;

bool is_mute_namespace(std::string_view name) {
  return is_among(name, {"at", "native", "c10", "std", "cuda", "detail", "details", "impl", "internal", "dev",
                         "ops", "kernel", "kernels", "flash", "pytorch_flash", "at_cuda_detail"}) ||
         starts_with_any(name, {"CUB_", "THRUST_", "ROCPRIM_", "_V_", "_GLOBAL__N"});  // versions
}

// Types of numbers, and the adapters that stand between a launcher and its functor.
bool is_mute_argument(std::string_view name) {
  return is_among(name, {"void",     "bool",    "char",          "short",         "int",
                         "long",     "signed",  "unsigned",      "float",         "double",
                         "const",    "true",    "false",         "Half",          "BFloat16",
                         "half",     "complex", "OpaqueType",    "BinaryFunctor", "AUnaryFunctor",
                         "ReduceOp", "lambda",  "BUnaryFunctor", "operator",      "func_wrapper_t"}) ||
         starts_with_any(name,
                         {"gpu_kernel_impl", "gpu_index_kernel", "enable_sm", "Float8_", "__", "gfx"}) ||
         name.ends_with("Metadata");
}

// Its own name says nothing at all.
bool is_bare_launcher(std::string_view name) {
  return is_among(name, {"Kernel", "Kernel2", "device_kernel", "kentry"});
}

bool is_launcher(std::string_view name) {
  return contains(name, "elementwise_kernel") ||
         is_among(name, {"reduce_kernel", "multi_tensor_apply_kernel",
                         "distribution_elementwise_grid_stride_kernel"});
}

std::string functor_of(const Signature& signature) {
  std::vector<std::string_view> names = argument_names(signature);
  std::erase_if(names, is_mute_argument);
  if (names.empty()) return "";
  std::string functor(names[0]);
  // The functors of torch._foreach_* only say how the operation that follows them is applied.
  if (names.size() > 1 && starts_with_any(functor, {"UnaryOp", "BinaryOp", "TernaryOp", "PointwiseOp"}))
    functor.append(", ").append(names[1]);
  return functor;
}

std::string of_function(const Signature& signature) {
  std::string own(signature.path.back());
  if (is_launcher(own) || is_bare_launcher(own)) {
    std::string functor = functor_of(signature);
    if (!functor.empty() && is_bare_launcher(own)) return functor;
    if (!functor.empty()) own += '<' + functor + '>';
  }
  std::string scope;
  for (std::size_t i = 0; i + 1 < signature.path.size(); ++i) {
    if (!is_mute_namespace(signature.path[i])) scope.append(signature.path[i]).append("::");
  }
  return scope.size() + own.size() > kLongest ? own : scope + own;
}

// The libraries' generated products say what they multiply and in which tiles, and then how they are tuned.
std::string without_tuning(const std::string& name) {
  const bool is_tensile = starts_with_any(name, {"Cijk_", "Custom_Cijk_"});
  if (!is_tensile && !contains(name, "xmma_")) return name;
  const std::size_t tile = name.find(is_tensile ? "_MT" : "_tilesize");
  if (tile == std::string::npos) return name;
  const std::size_t options =
      is_tensile ? std::min({tile, name.find("_Bias"), name.find("_UserArgs")}) : tile;
  return name.substr(0, options) + name.substr(tile, name.find('_', tile + 1) - tile);
}

// Keeps the last word, which is a generated kernel's tile or number.
std::string fitted(std::string_view name) {
  constexpr std::size_t kLongestTail = 24;
  if (character_count(name) <= kLongest) return std::string(name);
  const std::size_t last = name.rfind('_');
  if (last == std::string_view::npos || name.size() - last > kLongestTail) return shortened(name, kLongest);
  const std::string_view tail = name.substr(last);
  return shortened(name, kLongest - tail.size()).append(tail);
}

// ROCm may give the symbol of the kernel's descriptor.
std::string_view without_descriptor(std::string_view name) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

std::string of_any(std::string_view name) {
  name = trimmed(without_descriptor(name));
  if (name.empty()) return "(unnamed)";
  const Signature signature = signature_of(name);
  return fitted(without_tuning(signature.path.empty() ? std::string(name) : of_function(signature)));
}

}  // namespace
}  // namespace kernel_names

std::string short_kernel_name(std::string_view name) { return kernel_names::of_any(name); }

}  // namespace rlinsight
