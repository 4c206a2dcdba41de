#pragma once

#include <vector>

#include "rlinsight/io/file_tree.h"
#include "views/flame/flame_builder.h"
#include "views/heatmap/expert_calls.h"
#include "views/memory/digest.h"
#include "views/precision/precision.h"
#include "views/timeline/digest.h"

// The views' way from files to figures, without their outputs. Each returns whether it has something to show.
namespace rlinsight::fuzz {

bool show_timeline(const FileTree& tree);
bool show_memory(const FileTree& tree);
bool show_flame(const FileTree& tree);
bool show_heatmap(const FileTree& tree);
bool show_precision(const FileTree& tree);
bool show_schedule(const FileTree& tree);

// Their first halves, whose results MPI processes exchange.
std::vector<Digest> digest_captures(const FileTree& tree);
std::vector<MemoryDigest> digest_memories(const FileTree& tree);
std::vector<StackProfile> read_profiles(const FileTree& tree);
std::vector<GmmDump> read_gmm_dumps(const FileTree& tree, Diagnostics& diagnostics);
std::vector<ExpertBand> read_sglang_records(const FileTree& tree, Diagnostics& diagnostics);
std::vector<precision::DumpResult> examine_dumps(const FileTree& tree);

}  // namespace rlinsight::fuzz
