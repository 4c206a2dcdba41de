#include "rlinsight/base/name_pool.h"

namespace rlinsight {

NameId NamePool::intern(std::string_view name) {
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  const auto id = static_cast<NameId>(names_.size());
  ids_.emplace(names_.emplace_back(name), id);
  return id;
}

}  // namespace rlinsight
