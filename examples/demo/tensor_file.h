#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace rlinsight::demo {

// Writes an int64 tensor as torch.save does: a vector, or a matrix if `columns` is above 1.
void save_tensor(const std::filesystem::path& path, const std::vector<std::int64_t>& values,
                 std::size_t columns);

}  // namespace rlinsight::demo
