#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "../trace_builder.h"
#include "ascend_strings.h"

namespace rlinsight {

// What a database's small tables and further columns say about its events. Each function does nothing, or
// gives nothing, unless its table of the trace is needed.
class AscendDatabaseDetails {
 public:
  AscendDatabaseDetails(Database& database, const AscendStrings& strings, TraceBuilder& builder);

  // The columns of COMMUNICATION_OP that collective() takes after the call's name and group.
  [[nodiscard]] std::vector<std::string_view> collective_columns() const;
  std::optional<CollectiveCall> collective(std::string_view name, std::string_view group, Row columns);

  // The columns of COMPUTE_TASK_INFO that kernel_shape() takes.
  [[nodiscard]] std::vector<std::string_view> kernel_columns() const;
  OptionalId<ShapeId> kernel_shape(Row columns);
  // Gives the latest device op its arguments.
  void describe_task(std::int64_t task);

  // The columns of PYTORCH_API that describe_operator() takes.
  [[nodiscard]] std::vector<std::string_view> operator_columns() const;
  // For the latest host op.
  void describe_operator(std::string_view name, bool is_in_queue, Row columns);

 private:
  using ShapeIds = std::array<std::int64_t, 4>;  // of the strings in kernel_columns(); -1 for null
  static constexpr std::size_t kMostRecalledShapes = 50'000;

  void read_groups(Database& database, CollectiveRecorder& collectives);
  void read_task_arguments(Database& database, ArgumentRecorder& arguments);

  const AscendStrings& strings_;
  TraceBuilder& builder_;
  std::map<std::int64_t, std::string> hccl_types_;
  boost::unordered_flat_map<std::int64_t, ArgumentsId> task_arguments_;  // by task
  boost::unordered_flat_map<std::int64_t, std::int64_t> connections_;    // by PYTORCH_API's connectionId
  boost::unordered_flat_map<ShapeIds, OptionalId<ShapeId>> kernel_shapes_;
};

}  // namespace rlinsight
