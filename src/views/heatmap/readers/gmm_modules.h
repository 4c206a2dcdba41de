#pragma once

#include <filesystem>
#include <map>
#include <string_view>

#include "../expert_calls.h"

namespace rlinsight::experts {

// Finds the layer that made each grouped matmul, in the names of msprobe's modules.
class ModuleFinder {
 public:
  explicit ModuleFinder(GmmDump& dump) : dump_(dump) {}

  // For every entry of dump.json, in order, after its call was added to the dump.
  void see(std::string_view key, std::string_view json);
  // After the last entry.
  void settle_order();
  // construct.json names each op's module, even where dump.json has no modules. It may be absent.
  void read_construct(const std::filesystem::path& path);

 private:
  std::optional<std::uint32_t> id_of(std::string_view key);
  void learn_order(std::string_view path);

  GmmDump& dump_;
  std::map<ModuleLayer, std::uint32_t> ids_;
  std::size_t seen_ = 0;    // calls that have their module_before
  std::size_t closed_ = 0;  // calls that have their module_after
  std::optional<std::uint32_t> last_;
  std::string last_path_;
  std::optional<bool> parent_first_;
  bool after_backward_ = false;
};

}  // namespace rlinsight::experts
