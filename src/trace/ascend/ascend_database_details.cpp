#include "ascend_database_details.h"

#include <fmt/format.h>

#include <algorithm>

#include "ascend_collectives.h"
#include "ascend_shapes.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// Below profiler level 1, the numbers are 0 and the text is "N/A".
ArgumentList ascend_kernel_arguments(std::string_view task_type, std::int64_t blocks,
                                     std::int64_t mix_blocks) {
  ArgumentList arguments;
  if (!task_type.empty() && task_type != "N/A") arguments.push_back({"task_type", valid_utf8(task_type)});
  if (blocks > 0) arguments.push_back({"block_dim", blocks});
  if (mix_blocks > 0) arguments.push_back({"mix_block_dim", mix_blocks});
  return arguments;
}

}  // namespace

AscendDatabaseDetails::AscendDatabaseDetails(Database& database, const AscendStrings& strings,
                                             TraceBuilder& builder)
    : strings_(strings), builder_(builder) {
  if (CollectiveRecorder* const collectives = builder.collectives()) read_groups(database, *collectives);
  if (ArgumentRecorder* const arguments = builder.arguments()) read_task_arguments(database, *arguments);
  if (builder.needs().launches) {
    database.scan("CONNECTION_IDS", {"id", "connectionId"}, [this](Row row) {
      if (row[0].integer && row[1].integer) connections_[*row[0].integer] = *row[1].integer;
    });
  }
  if (builder.needs().devices) {
    database.scan("NPU_INFO", {"id", "name"}, [&](Row row) {
      if (row[0].integer && row[1].text)
        builder.trace().devices.push_back({0, *row[0].integer, valid_utf8(*row[1].text)});
    });
  }
}

void AscendDatabaseDetails::read_groups(Database& database, CollectiveRecorder& collectives) {
  database.scan("ENUM_HCCL_DATA_TYPE", {"id", "name"}, [this](Row row) {
    if (row[0].integer) hccl_types_[*row[0].integer] = row[1].text.value_or("");
  });
  database.scan("META_DATA", {"name", "value"}, [&](Row row) {
    if (row[0].text == "parallel_group_info") read_parallel_groups(row[1].text.value_or(""), collectives);
  });
}

std::vector<std::string_view> AscendDatabaseDetails::kernel_columns() const {
  if (!builder_.needs().shapes) return {};
  return {"inputShapes", "inputDataTypes", "outputShapes", "outputDataTypes"};
}

// Below profiler level 1, all four are "N/A".
OptionalId<ShapeId> AscendDatabaseDetails::kernel_shape(Row columns) {
  ShapeRecorder* const shapes = builder_.shapes();
  if (shapes == nullptr) return {};
  ShapeIds ids{};
  std::ranges::transform(columns, ids.begin(), [](const Cell& cell) { return cell.integer.value_or(-1); });
  const bool are_ids =
      std::ranges::all_of(columns, [](const Cell& cell) { return !cell.text && cell.integer != -1; });
  if (const auto known = kernel_shapes_.find(ids); are_ids && known != kernel_shapes_.end())
    return known->second;
  const OptionalId<ShapeId> shape = read_ascend_shape({strings_(columns[0]), strings_(columns[1])},
                                                      {strings_(columns[2]), strings_(columns[3])}, *shapes);
  // The recorder counts each kernel whose shape it has no room for.
  if (are_ids && shapes->left_out() == 0 && kernel_shapes_.size() < kMostRecalledShapes)
    kernel_shapes_.emplace(ids, shape);
  return shape;
}

void AscendDatabaseDetails::read_task_arguments(Database& database, ArgumentRecorder& arguments) {
  const auto describe = [&](const Cell& task, OptionalId<ArgumentsId> list) {
    if (list && task.integer) task_arguments_[*task.integer] = *list;
  };
  database.scan("COMPUTE_TASK_INFO", {"globalTaskId", "taskType", "blockDim", "mixBlockDim"}, [&](Row row) {
    const std::string_view type = strings_(row[1]);
    const std::int64_t blocks = row[2].integer.value_or(0);
    const std::int64_t mix_blocks = row[3].integer.value_or(0);
    describe(row[0], arguments.intern(fmt::format("{} {} {}", blocks, mix_blocks, type),
                                      [&] { return ascend_kernel_arguments(type, blocks, mix_blocks); }));
  });
  database.scan("MEMCPY_INFO", {"globalTaskId", "size"}, [&](Row row) {
    if (const auto bytes = row[1].integer)
      describe(row[0], arguments.intern(std::to_string(*bytes),
                                        [&] { return ArgumentList{{kBytesArgument, *bytes}}; }));
  });
}

std::vector<std::string_view> AscendDatabaseDetails::collective_columns() const {
  if (!builder_.needs().collectives) return {};
  return {"dataType", "count", "rankSize"};
}

std::optional<CollectiveCall> AscendDatabaseDetails::collective(std::string_view name, std::string_view group,
                                                                Row columns) {
  CollectiveRecorder* const collectives = builder_.collectives();
  if (collectives == nullptr) return std::nullopt;
  const auto type = hccl_types_.find(columns[0].integer.value_or(-1));
  return describe_hccl_call({name, group, type == hccl_types_.end() ? std::string_view() : type->second,
                             columns[1].integer, columns[2].integer},
                            *collectives);
}

void AscendDatabaseDetails::describe_task(std::int64_t task) {
  if (const auto list = task_arguments_.find(task); list != task_arguments_.end())
    builder_.arguments()->describe_last_device_op(list->second);
}

std::vector<std::string_view> AscendDatabaseDetails::operator_columns() const {
  if (builder_.needs().shapes) return {"connectionId", "inputShapes", "inputDtypes"};
  if (builder_.needs().launches) return {"connectionId"};
  return {};
}

void AscendDatabaseDetails::describe_operator(std::string_view name, bool is_in_queue, Row columns) {
  if (HostRecorder* const host = builder_.launches(); host != nullptr && is_in_queue) {
    const auto connection = connections_.find(columns[0].integer.value_or(-1));
    if (connection != connections_.end())
      host->queue_last_op(connection->second, name.starts_with("Dequeue"));
  }
  if (ShapeRecorder* const shapes = builder_.shapes())
    shapes->describe_last_host_op(
        read_ascend_shape({strings_(columns[1]), strings_(columns[2])}, {}, *shapes));
}

}  // namespace rlinsight
