#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../expert_calls.h"

// What msprobe's names and dump.json say about a grouped matmul.
namespace rlinsight::experts {

// The call that a key such as "NPU.npu_grouped_matmul.3.forward" names, with the type that its op implies.
GmmCall call_named(std::string_view key);

// The key of the call whose group_list a file of this name holds, if it holds one.
std::optional<std::string_view> group_list_key(std::string_view file_name);

// Whether an entry of dump.json is marked as a recomputation.
bool is_recomputed(std::string_view json);

struct DescribedCall {
  GmmCall call;
  std::string tensor_file;     // the name under which its group_list was saved, if it was
  std::vector<double> values;  // a group_list that was a list of ints
};

// Nothing unless the entry of dump.json is a forward call with a group_list.
std::optional<DescribedCall> describe_call(std::string_view key, std::string_view json);

}  // namespace rlinsight::experts
