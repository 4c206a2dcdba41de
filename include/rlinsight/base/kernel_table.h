#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rlinsight {

struct KernelRule {
  std::string word;
  bool communicates = true;
};

// Tells communication kernels from others by their names, as configs/kernels.yaml describes.
struct KernelTable {
  std::vector<KernelRule> rules;  // the last that matches decides

  [[nodiscard]] bool communicates(std::string_view kernel) const;
};

}  // namespace rlinsight
