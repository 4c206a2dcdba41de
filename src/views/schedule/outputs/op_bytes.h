#pragma once

#include <optional>
#include <string>

#include "../schedule.h"

// The ops of an iteration as web/data.ts reads them: for each rank the number of its ops, then four numbers
// for each op. A simulated schedule repeats its differences, so they compress well.
namespace rlinsight::schedule_page {

// Nothing if they would take more than `limit` bytes.
std::optional<std::string> op_bytes(const PipelineIteration& iteration, std::size_t limit);

// The same for the marks of a chart that is `columns` pixels wide. A fifth number counts a mark's ops. If
// there are several, their time by kind and their busy time follow.
std::optional<std::string> folded_op_bytes(const PipelineIteration& iteration, std::size_t columns,
                                           std::size_t limit);

}  // namespace rlinsight::schedule_page
