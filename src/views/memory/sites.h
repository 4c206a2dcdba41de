#pragma once

#include <string>
#include <vector>

#include "memory.h"

// How a sentence names who holds or asks for memory.
namespace rlinsight::device_memory {

// The frames of a stack, innermost first.
std::vector<std::string_view> frames_of(const MemoryCapture& capture, std::uint32_t stack);

// Those that tell where in the program it is, without their folders: Python outside PyTorch, and the nodes
// of the backward pass.
std::vector<std::string_view> places_of(const MemoryCapture& capture, std::uint32_t stack, std::size_t most);

// "aten::mm at model.py(12): forward". Empty if nothing is known.
std::string site_name(const MemoryCapture& capture, std::uint32_t op, std::uint32_t stack);

}  // namespace rlinsight::device_memory
