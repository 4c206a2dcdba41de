#pragma once

#include <string_view>

#include "op_dump.h"

// What an op's name tells about its values.
namespace rlinsight::precision {

// "linear" of "Functional.linear.5.forward". Modules and backward calls have none.
std::string_view forward_api(std::string_view key);

bool is_collective(std::string_view key);
// It writes a scalar argument into its result.
bool fills_with_scalar(std::string_view key);
// It selects, reshapes, casts or moves its first argument, and computes nothing.
bool only_moves_data(std::string_view key);
// msprobe does not compare it.
bool is_exempt(std::string_view key);

// Sets is_garbage on receive buffers and other placeholders, on fresh memory, and on views of fresh memory.
void mark_garbage(OpDump& dump, const NamePool& names);

}  // namespace rlinsight::precision
