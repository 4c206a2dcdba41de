#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "profile.h"

// A simulated rank in the terms of Ascend's profiler, which has the same events in two forms.
namespace rlinsight::demo {

enum class AscendCallKind : std::uint8_t { Python, Operator, Enqueue, Dequeue, Node, Acl };

struct AscendCall {
  AscendCallKind kind = AscendCallKind::Operator;
  std::string name;
  Interval time;
  int thread = 0;
  std::int64_t connection = -1;  // joins Enqueue and Dequeue, and a call of CANN and its task
};

// torch_npu's operators put their launches in a queue, which another thread empties.
std::vector<AscendCall> ascend_calls(const Profile& profile, const sim::Action& action, std::int64_t id);

// Those of an operator or kernel: "128,64;64,32" and "DT_BF16;DT_BF16".
struct AscendOperands {
  std::string dims;
  std::string types;
};
AscendOperands ascend_operands(const sim::Action& action, std::string_view type);

struct HcclOp {
  std::string name;  // "hcom_allReduce__586_0_1"
  std::string group;
  std::int64_t count = 0;
  int group_size = 0;
};

// HCCL numbers the calls of each group from the start of the capture.
class HcclCounter {
 public:
  HcclOp next(const Profile& profile, const sim::Action& action);

 private:
  std::array<int, sim::kRoles.size()> calls_{};
};

std::string hccl_group_name(const Profile& profile, const sim::Group& group);
// The JSON of that key of profiler_metadata.json.
std::string parallel_group_info(const Profile& profile);

void write_ascend_database(const Profile& profile, const std::filesystem::path& path);
void write_trace_view(const Profile& profile, const std::filesystem::path& path);

}  // namespace rlinsight::demo
