#pragma once

#include "rlinsight/base/diagnostics.h"

// The schedule view's own kinds of trouble. docs/schedule.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kMissingRank{"missing_rank", Severity::Loss,
                                      "The other ranks are shown. Gather the dump from every node."};
inline constexpr Problem kMissingIterations{"missing_iterations", Severity::Loss,
                                            "The rest is shown. Check that all files come from one run."};
inline constexpr Problem kUnequalArrays{
    "unequal_arrays", Severity::Loss,
    "The ops that are whole are shown, and the time of the others counts as bubble. Copy or dump it again."};
inline constexpr Problem kNoDumpConfig{"no_dump_config", Severity::Loss,
                                       "Copy config.json from the node of rank 0."};
inline constexpr Problem kNotSimulated{"not_simulated", Severity::Loss, ""};

inline constexpr Problem kStaleRank{"stale_rank", Severity::Warning,
                                    "It is left out. Dump each run into a folder of its own."};
inline constexpr Problem kDoubtfulTotal{"doubtful_total", Severity::Warning,
                                        "The end of its last op stands for it."};
inline constexpr Problem kOtherBatchSize{
    "other_batch_size", Severity::Warning,
    "Every op that is listed counts. Unless the batch size changed, check that all files come from one run."};
inline constexpr Problem kOnlyWarmUp{
    "only_warm_up", Severity::Warning,
    "It is drawn, but gets no finding and no what-if. Dump more iterations."};
inline constexpr Problem kSimulationDoubt{"simulation_doubt", Severity::Warning, ""};

inline constexpr Problem kRunLeftOut{"run_left_out", Severity::Note, "It is left out."};
inline constexpr Problem kScheduleFolded{
    "schedule_folded", Severity::Note,
    "Figures are exact, and summary.json has them all. To see every op, choose fewer with "
    "schedule.parser.iterations or input.rank_list, or raise schedule.visualizer.detail_mb."};
inline constexpr Problem kOutputDirUnused{
    "output_dir_unused", Severity::Note,
    "schedule.visualizer.type=[html,primus] writes the results as dumps, below output.path."};

}  // namespace rlinsight::problems
