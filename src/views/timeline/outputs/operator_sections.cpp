#include <algorithm>

#include "../diagnosis/stage_runs.h"
#include "../operators/words.h"
#include "operator_outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

using Stages = std::vector<StageOperators>;
using Cells = std::vector<std::string>;

constexpr std::size_t kRowsOfAStage = 6;

std::string rate_cell(std::optional<double> rate, bool is_least) {
  return rate > 0 ? (is_least ? "≥" : "") + rate_text(*rate) : "-";
}

std::string share_cell(std::optional<double> share, bool is_least) {
  return share ? (is_least ? "≥" : "") + share_text(*share) : "-";
}

Section class_section(const Timeline& timeline, const Stages& stages) {
  Section section{.title = "Device time by class", .columns = {"Stage"}, .place = Section::Place::Appendix};
  ClassTimes all{};
  for (const StageOperators& stage : stages) add_to(all, stage.classes);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all.at(i) > 0) section.columns.emplace_back(kOpClassNames.at(i));
  }
  const bool has_rates = std::ranges::any_of(stages, &StageOperators::has_rate);
  if (has_rates) section.columns.insert(section.columns.end(), {"TFLOP/s", "Of the peak", "Modelled"});
  for (std::size_t index = 0; index < stages.size(); ++index) {
    const StageOperators& stage = stages[index];
    if (stage.device_time() == 0) continue;
    Cells& row = section.rows.emplace_back(Cells{timeline.stages[index].name});
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all.at(i) > 0)
        row.push_back(stage.classes.at(i) > 0 ? percent_text(stage.classes.at(i), stage.device_time()) : "-");
    }
    if (!has_rates) continue;
    row.insert(row.end(),
               {rate_cell(stage.tflops(), stage.is_least), share_cell(stage.share_of_peak(), stage.is_least),
                stage.local_time > 0 ? percent_text(stage.modelled, stage.local_time) : "-"});
  }
  return section;
}

// The first rows of each stage, behind its name.
template <typename Row, typename CellsOf>
Section rows_section(Section section, const Timeline& timeline, const Stages& stages,
                     std::vector<Row> StageOperators::* rows, std::size_t most, const CellsOf& cells_of) {
  section.place = Section::Place::Appendix;
  section.columns.insert(section.columns.begin(), "Stage");
  for (std::size_t index = 0; index < stages.size(); ++index) {
    const std::vector<Row>& own = stages[index].*rows;
    for (std::size_t i = 0; i < std::min(own.size(), most); ++i) {
      Cells& cells = section.rows.emplace_back(cells_of(own[i]));
      cells.insert(cells.begin(), timeline.stages[index].name);
    }
  }
  return section;
}

Cells operator_cells(const OperatorRow& row) {
  return {shortened(row.name, 72),  std::string(op_class_name(row.op_class)), with_commas(row.calls),
          human_duration(row.time), rate_cell(row.tflops(), row.is_least),    rate_cell(row.gbps(), false)};
}

template <typename Row>
Cells shape_cells(const Row& row) {
  return {shortened(row.name, 72),
          shape_words(row) + (row.pass == Pass::Backward ? ", backward" : ""),
          with_commas(row.calls),
          human_duration(row.time),
          rate_cell(row.tflops(), row.is_least),
          rate_cell(row.gbps(), false),
          share_cell(row.share_of_roofline(), row.is_least)};
}

Cells module_cells(const ModuleRow& row) {
  return {row.name, human_duration(row.time), row.backward > 0 ? human_duration(row.backward) : "-"};
}

Cells iteration_cells(const IterationTotal& row) {
  const auto count = static_cast<std::int64_t>(row.iterations);
  return {std::string(engine_phase_name(row.phase)),
          batch_words(row),
          row.tokens ? with_commas(static_cast<std::uint64_t>(*row.tokens / count)) : "-",
          with_commas(row.iterations),
          human_duration(row.time / count),
          row.time > 0 ? percent_text(row.busy, row.time) : "-"};
}

}  // namespace

std::vector<Section> operator_sections(const Timeline& timeline, const Stages& stages) {
  const bool has_varied_tokens = std::ranges::any_of(stages, &StageOperators::has_varied_tokens);
  return {
      class_section(timeline, stages),
      rows_section({.title = "Top operators, on all ranks",
                    .columns = {"Operator", "Class", "Calls", "Total", "TFLOP/s", "GB/s"},
                    .text_columns = 3},
                   timeline, stages, &StageOperators::operators, kRowsOfAStage, operator_cells),
      rows_section({.title = "Top shapes, on all ranks",
                    .columns = {"Operator", "Shape", "Calls", "Total", "TFLOP/s", "GB/s", "Of its roofline"},
                    .text_columns = 3},
                   timeline, stages, &StageOperators::shapes, kRowsOfAStage, shape_cells<ShapeRow>),
      rows_section({.title = "Top products by their weight, on all ranks",
                    .columns = {"Operator", "Shapes", "Calls", "Total", "TFLOP/s", "GB/s", "Of its roofline"},
                    .text_columns = 3},
                   timeline, stages, &StageOperators::weights, has_varied_tokens ? kRowsOfAStage : 0,
                   shape_cells<WeightRow>),
      rows_section({.title = "Top modules and functions, on all ranks",
                    .columns = {"Module or function", "Total", "Backward"},
                    .text_columns = 2},
                   timeline, stages, &StageOperators::modules, kRowsOfAStage, module_cells),
      rows_section({.title = "The engine's iterations",
                    .columns = {"Phase", "Requests", "Mean tokens", "Iterations", "Mean time", "Device busy"},
                    .text_columns = 2},
                   timeline, stages, &StageOperators::iterations, SIZE_MAX, iteration_cells)};
}

}  // namespace rlinsight
