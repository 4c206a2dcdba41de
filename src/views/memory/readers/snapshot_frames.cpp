#include "snapshot_frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "rlinsight/base/text.h"

namespace rlinsight::device_memory {
namespace {

// "aten::mul" for "at::_ops::mul_Tensor::call(...)".
std::string operator_in(std::string_view function) {
  constexpr std::string_view kPrefix = "at::_ops::";
  if (!function.starts_with(kPrefix)) return {};
  std::string_view name = function.substr(kPrefix.size());
  name = name.substr(0, name.find("::"));
  const auto overload = std::ranges::adjacent_find(
      name, [](char left, unsigned char right) { return left == '_' && std::isupper(right) != 0; });
  return "aten::" + std::string(name.begin(), overload);
}

// A C++ function without its parameters, and without the return type that a template's name begins with.
std::string_view qualified_name(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::size_t start = 0;
  std::size_t end = 0;
  for (int depth = 0; end < function.size(); ++end) {
    if (function.substr(end).starts_with(kAnonymous)) {
      end += kAnonymous.size() - 1;
      continue;
    }
    if (function[end] == '<') ++depth;
    if (function[end] == '>') --depth;
    if (depth == 0 && function[end] == ' ') start = end + 1;
    if (depth == 0 && function[end] == '(') break;
  }
  return function.substr(start, end - start);
}

// "MmBackward0" for "torch::autograd::generated::MmBackward0::apply", and likewise for the nodes that are
// written by hand, such as CopySlices.
std::string_view backward_node_in(std::string_view name) {
  constexpr std::string_view kAutograd = "torch::autograd::";
  constexpr std::string_view kGenerated = "generated::";
  constexpr std::string_view kAccumulate = "AccumulateGrad";
  // Which of its functions are inlined differs from build to build.
  if (contains(name.substr(0, name.find('<')), kAccumulate)) return kAccumulate;
  if (!name.starts_with(kAutograd)) return {};
  name.remove_prefix(kAutograd.size());
  if (name.starts_with(kGenerated)) name.remove_prefix(kGenerated.size());
  const std::size_t end = std::min(name.rfind("::apply"), name.rfind("_apply_functional"));
  return end == std::string_view::npos ? std::string_view() : name.substr(0, end);
}

// The unwinder, the allocator and the dispatcher, which are in every stack.
bool is_plumbing(std::string_view name) {
  constexpr std::array<std::string_view, 8> kPrefixes{"at::",
                                                      "c10::",
                                                      "c10_npu::",
                                                      "std::",
                                                      "torch::unwind::",
                                                      "torch::CapturedTraceback",
                                                      "torch::cuda::",
                                                      "torch::autograd::VariableType::"};
  return !contains(name, "::") ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

FrameLists::Owner FrameLists::owner_of(PickleValue frames) {
  const auto [entry, is_new] = lists_.try_emplace(frames.identity());
  if (!is_new) return entry->second;
  Owner owner;
  NameId node = 0;
  for (std::size_t index = frames.size(); index-- > 0;) {
    const Frame frame = frame_of(frames[index]);
    // The operator is the first one below the innermost call: aten::linear, and not the aten::addmm inside
    // it.
    if (frame.call != 0 && frame.call != node) {
      owner = {0, recorder_.call(owner.stack, frame.call)};
      node = frame.is_node ? frame.call : 0;
    }
    if (owner.op == 0) owner.op = frame.op;
  }
  if (owner.stack == 0) owner.stack = native_stack(frames);
  // Without an operator, the innermost call is the best name there is.
  if (owner.op == 0) owner.op = recorder_.trace().stacks[owner.stack].frame;
  return entry->second = owner;
}

FrameLists::Frame FrameLists::frame_of(PickleValue value) {
  const auto [entry, is_new] = frames_.try_emplace(value.identity());
  if (!is_new) return entry->second;
  const std::string_view file = value.find("filename").text();
  const std::string_view function = value.find("name").text();
  Frame frame{.op = recorder_.intern(operator_in(function))};
  if (file.ends_with(".py") || file.starts_with('<')) {
    frame.call =
        recorder_.intern(fmt::format("{}({}): {}", file, value.find("line").integer().value_or(0), function));
  } else {
    const std::string_view name = qualified_name(function);
    frame.call = recorder_.intern(backward_node_in(name));
    frame.is_node = true;
    if (!is_plumbing(name)) frame.native = recorder_.intern(name);
  }
  return entry->second = frame;
}

// Where no call is known, as when the engine adds up gradients or DDP rebuilds its buckets, the innermost C++
// function that tells something.
std::uint32_t FrameLists::native_stack(PickleValue frames) {
  for (std::size_t index = 0; index < frames.size(); ++index) {
    if (const NameId native = frame_of(frames[index]).native; native != 0) return recorder_.call(0, native);
  }
  return 0;
}

}  // namespace rlinsight::device_memory
