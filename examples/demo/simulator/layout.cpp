#include "layout.h"

namespace rlinsight::sim {

std::vector<int> Group::ranks() const {
  std::vector<int> members;
  members.reserve(static_cast<std::size_t>(size));
  for (int i = 0; i < size; ++i) members.push_back(first + i * stride);
  return members;
}

Group Layout::group_of(Role role, int rank) const {
  const auto spaced = [&](int stride, int size) {
    return Group{role, rank - rank / stride % size * stride, stride, size};
  };
  switch (role) {
    case Role::Tensor:
      return spaced(1, tensor);
    case Role::Data:
      return spaced(tensor, data);
    case Role::Pipeline:
      return spaced(tensor * data, pipeline);
    case Role::Expert:
      return spaced(tensor, expert);
    default:
      return spaced(1, ranks());
  }
}

std::vector<Group> Layout::groups_of(int rank) const {
  std::vector<Group> groups;
  for (const Role role : kRoles) {
    const Group group = group_of(role, rank);
    if (role == Role::World || group.size > 1) groups.push_back(group);
  }
  return groups;
}

std::string_view torch_description(Role role) {
  constexpr std::array kNames{"default_pg", "TENSOR_MODEL_PARALLEL_GROUP", "DATA_PARALLEL_GROUP",
                              "PIPELINE_MODEL_PARALLEL_GROUP", "EXPERT_MODEL_PARALLEL_GROUP"};
  return kNames.at(static_cast<std::size_t>(role));
}

std::string_view ascend_description(Role role) {
  constexpr std::array kNames{"default_group", "tp", "dp", "pp", "ep"};
  return kNames.at(static_cast<std::size_t>(role));
}

}  // namespace rlinsight::sim
