#pragma once

#include "rlinsight/base/diagnostics.h"

// The heatmap's own kinds of trouble. docs/heatmap.md lists them.
namespace rlinsight::problems {

inline constexpr Problem kBadLoadFile{"bad_load_file", Severity::Loss,
                                      "Only this file is left out. Copy or dump it again."};
inline constexpr Problem kMissingTensor{"missing_tensor", Severity::Loss,
                                        "Copy the whole of dump_tensor_data again."};
inline constexpr Problem kWrongGroupListType{
    "wrong_group_list_type", Severity::Loss,
    "It is left out. Set heatmap.parser.group_list_type to what the model passes."};

inline constexpr Problem kGroupListTypeDoubtful{"group_list_type_doubtful", Severity::Warning,
                                                "If that is wrong, set heatmap.parser.group_list_type."};
inline constexpr Problem kGmmPerLayer{"gmm_per_layer", Severity::Warning, ""};
inline constexpr Problem kBackwardUnknown{"backward_unknown", Severity::Warning,
                                          "All its calls count as layers. Keep dump.json beside "
                                          "dump_tensor_data, or look at a forward-only stage."};
inline constexpr Problem kLayersUnknown{"layers_unknown", Severity::Warning,
                                        "Layer numbers are a guess, so no expert is called dead. Set "
                                        "heatmap.parser.layers to the MoE layers of a rank."};
inline constexpr Problem kSkippedCalls{"skipped_calls", Severity::Warning,
                                       "Copy the whole dump again, with its dump.json."};
inline constexpr Problem kUnorderedCalls{"unordered_calls", Severity::Warning,
                                         "Keep dump.json beside dump_tensor_data to use them all."};

inline constexpr Problem kLocalLayers{"local_layers", Severity::Note,
                                      "Layers are numbered within each stage, so each rank is judged alone."};
inline constexpr Problem kLocalExperts{
    "local_experts", Severity::Note,
    "Experts are numbered within each rank, and a sum over ranks mixes several of them."};

}  // namespace rlinsight::problems
