#pragma once

#include "run_graph.h"

// The sentences about the critical path, and what a prediction assumes.
namespace rlinsight::replay {

// Within the steps and between them.
Nanos waiting_of_trainer(const RunGraph& run, const Replay& replay);

// As kPathClassWords, unless that would claim more than this run shows.
std::string_view path_class_words(const Timeline& timeline, const PathTotals& path, PathClass one);

void answer_about_replay(DiagnosisContext& context, const RunGraph& run);

}  // namespace rlinsight::replay
