#include "sites.h"

#include <fmt/format.h>

#include "rlinsight/base/text.h"

namespace rlinsight::device_memory {
namespace {

bool is_in_package(std::string_view frame, std::string_view folder) {
  return frame.starts_with(folder.substr(1)) || contains(frame, folder);
}

// Empty for a frame that tells little.
std::string_view place_in(std::string_view frame) {
  const std::size_t file_end = frame.find(".py(");
  if (file_end == std::string_view::npos) {
    const bool is_node = contains(frame, "Backward") || contains(frame, "AccumulateGrad");
    // A trace has the engine's own range around each node.
    return is_node && !frame.starts_with("autograd::engine::") ? frame : "";
  }
  if (is_in_package(frame, "/torch/") || is_in_package(frame, "/torch_npu/")) return {};
  return frame.substr(frame.rfind('/', file_end) + 1);
}

}  // namespace

std::vector<std::string_view> frames_of(const MemoryCapture& capture, std::uint32_t stack) {
  std::vector<std::string_view> frames;
  for (; stack != 0; stack = capture.stacks[stack].parent)
    frames.emplace_back(capture.names[capture.stacks[stack].frame]);
  return frames;
}

std::vector<std::string_view> places_of(const MemoryCapture& capture, std::uint32_t stack, std::size_t most) {
  std::vector<std::string_view> places;
  for (; stack != 0 && places.size() < most; stack = capture.stacks[stack].parent) {
    const std::string_view place = place_in(capture.names[capture.stacks[stack].frame]);
    if (!place.empty()) places.push_back(place);
  }
  return places;
}

std::string site_name(const MemoryCapture& capture, std::uint32_t op, std::uint32_t stack) {
  const std::string& name = capture.names[op];
  const std::vector<std::string_view> places = places_of(capture, stack, 1);
  if (places.empty()) return name;
  // Without C++ frames, a snapshot's operator is its innermost call.
  if (name.empty() || name.ends_with(places.front())) return std::string(places.front());
  const std::size_t file_end = name.find(".py(");
  return fmt::format("{} at {}",
                     file_end == std::string::npos ? name : name.substr(name.rfind('/', file_end) + 1),
                     places.front());
}

}  // namespace rlinsight::device_memory
