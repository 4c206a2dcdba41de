#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../collective_recorder.h"
#include "nvtx_payloads.h"

namespace rlinsight {

// The ranges in which NCCL marks its own calls ("ncclAllReduce"), and torch its calls of NCCL
// ("nccl:all_reduce, op_id = 7").
class NcclRanges {
 public:
  explicit NcclRanges(CollectiveRecorder& collectives) : collectives_(collectives) {}

  void add_tables(std::vector<NsightTable>& tables) { payloads_.add_tables(tables); }
  // After the last row. Passes over other ranges.
  void add(const HostRange& range, std::string_view name, std::string_view payload);
  void finish();

 private:
  enum class Role : std::uint8_t { Call, GroupStart, GroupEnd };

  struct LibraryCall {
    CollectiveRecorder::HostCall host;
    Role role = Role::Call;
  };

  CollectiveCall call_in(std::string_view name, std::string_view payload);

  CollectiveRecorder& collectives_;
  NvtxPayloads payloads_;
  std::vector<LibraryCall> calls_;
};

}  // namespace rlinsight
