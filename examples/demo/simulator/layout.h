#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

// Which ranks form process groups. As in Megatron, the tensor index changes fastest and the pipeline slowest.
namespace rlinsight::sim {

enum class Role : std::uint8_t { World, Tensor, Data, Pipeline, Expert };
inline constexpr std::array kRoles{Role::World, Role::Tensor, Role::Data, Role::Pipeline, Role::Expert};

struct Place {
  int tensor = 0;
  int data = 0;
  int pipeline = 0;
};

// The members of a group are evenly spaced.
struct Group {
  Role role = Role::World;
  int first = 0;
  int stride = 1;
  int size = 1;

  [[nodiscard]] int place_of(int rank) const { return (rank - first) / stride; }
  [[nodiscard]] std::vector<int> ranks() const;
  friend bool operator==(const Group&, const Group&) = default;
};

struct Layout {
  int tensor = 1;
  int pipeline = 1;
  int data = 1;
  int expert = 1;  // divides `data`

  [[nodiscard]] int ranks() const { return tensor * pipeline * data; }
  [[nodiscard]] Place place_of(int rank) const {
    return {rank % tensor, rank / tensor % data, rank / (tensor * data)};
  }
  [[nodiscard]] Group group_of(Role role, int rank) const;
  // Unique in the job, and 0 for the world. torch names a group by such a number.
  [[nodiscard]] int number_of(const Group& group) const {
    return static_cast<int>(group.role) * ranks() + group.first;
  }
  // The world, and the rank's other groups of two or more.
  [[nodiscard]] std::vector<Group> groups_of(int rank) const;
};

// As torch has it under Megatron: "TENSOR_MODEL_PARALLEL_GROUP".
std::string_view torch_description(Role role);
// As torch_npu has it: "tp".
std::string_view ascend_description(Role role);

}  // namespace rlinsight::sim
