#include "view.h"

#include "analyse.h"
#include "findings.h"
#include "probe.h"

namespace rlinsight {
namespace {

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> precision_keys() {
  using enum config::Kind;
  // clang-format off
  return {
      {"precision.parser.type", Choice, "msprobe", "Reads msprobe's dump.json.", {"msprobe"}},
      {"precision.parser.step", Numbers, "", "Keeps only these steps."},
      {"precision.parser.role", Names, "", "Keeps only these roles or stages."},
  };
  // clang-format on
}

}  // namespace

View make_precision_view() {
  return {.name = "precision",
          .help = {.summary = "the first op that gives NaN or infinity, or that differs from a baseline",
                   .reads = "msprobe's dump.json files, with the statistics of each op's tensors.",
                   .example = "rlinsight dumps preset=precision baseline.path=good_dumps",
                   .manual = "precision.md"},
          .keys = precision_keys(),
          .finding_kinds = finding_kinds::kOfPrecision,
          .outputs = {{"precision.html", "", is_own_page}},
          .start = start_without_captures<analyse_precision>,
          .has_files = has_precision_files};
}

}  // namespace rlinsight
