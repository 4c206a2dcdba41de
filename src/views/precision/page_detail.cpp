// Chooses what the page holds of one dump.
#include <algorithm>
#include <array>

#include "checked_dump.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

// A limit, since an optimizer's op can take every parameter of the model.
constexpr std::size_t kShownValues = 12;

std::optional<ShownSide> shown_side(const OpValue* value, const NamePool& names) {
  if (value == nullptr) return std::nullopt;
  return ShownSide{shortened(names[value->type] + ' ' + names[value->form], 80),
                   value->is_tensor ? std::optional(value->statistics) : std::nullopt};
}

bool is_culprit(const CheckedOp& op, const OpValue* value) {
  return value == op.comparison.culprit.run ||
         (op.finite.output != nullptr && (value == op.finite.output || value == op.finite.input));
}

void show_values(const CheckedOp& op, const NamePool& names, ShownOp& row) {
  const RecordedOp& own = op.run != nullptr ? *op.run : *op.baseline;
  std::array<std::size_t, 2> seen{};  // inputs and outputs
  const auto others = op.baseline != nullptr ? counterparts(own, *op.baseline)
                                             : std::vector<const OpValue*>(own.values.size());
  for (std::size_t position = 0; position < own.values.size(); ++position) {
    const OpValue& value = own.values[position];
    const bool explains = is_culprit(op, &value) || &value == op.comparison.input.values.run ||
                          &value == op.comparison.output.values.run;
    if (++seen.at(value.is_output ? 1 : 0) > kShownValues && !explains) {
      ++row.values_left_out;
      continue;
    }
    const ValuePair pair{op.run != nullptr ? &value : nullptr, others[position]};
    const bool has_both = pair.run != nullptr && pair.baseline != nullptr;
    row.values.push_back({names[value.name], shown_side(pair.run, names), shown_side(pair.baseline, names),
                          has_both ? tensor_error(pair) : std::nullopt, value.is_garbage,
                          is_culprit(op, &value)});
  }
  if (const auto& [ours, lost] = op.comparison.culprit; ours == nullptr && lost != nullptr)
    row.values.push_back({names[lost->name], ShownSide{"None", std::nullopt}, shown_side(lost, names),
                          std::nullopt, false, true});
}

ShownOp shown_op(const CheckedOp& op, const NamePool& names) {
  ShownOp row{.op = (op.run != nullptr ? op.run : op.baseline)->key,
              .index = op.index,
              .status = op.status,
              .input_error = op.comparison.input.error,
              .output_error = op.comparison.output.error};
  if (op.run != nullptr) row.magnitude = output_magnitude(*op.run);
  if (op.baseline != nullptr && op.baseline->key != row.op) row.baseline_op = op.baseline->key;
  if (op.comparison.rule) row.reason = describe(op.comparison, names);
  if (op.finite.output != nullptr) row.reason = describe(op.finite, names);
  show_values(op, names, row);
  return row;
}

// What the chart plots by default.
std::optional<double> height_of(const CheckedOp& op) {
  if (op.run == nullptr) return std::nullopt;
  return op.baseline != nullptr ? op.comparison.output.error : output_magnitude(*op.run);
}

class RowChoice {
 public:
  RowChoice(const std::vector<CheckedOp>& ops, std::size_t room)
      : ops_(ops), chosen_(ops.size()), room_(room) {}

  // The first `most` ops that match, each with `around` neighbours on either side.
  template <typename Matches>
  void take_first(std::size_t most, std::size_t around, const Matches& matches) {
    for (std::size_t at = 0; at < ops_.size() && most > 0; ++at) {
      if (!matches(ops_[at])) continue;
      --most;
      for (std::size_t near = at - std::min(at, around); near <= std::min(at + around, ops_.size() - 1);
           ++near)
        take(near);
    }
  }

  // Spends the remaining room on the highest op of each equal stretch.
  void take_peaks() {
    const std::size_t stretches = room_;
    for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
      const auto edge = [&](std::size_t number) {
        return ops_.begin() + static_cast<std::ptrdiff_t>(number * ops_.size() / stretches);
      };
      take(static_cast<std::size_t>(
          std::ranges::max_element(edge(stretch), edge(stretch + 1), {}, height_of) - ops_.begin()));
    }
  }

  [[nodiscard]] bool has(std::size_t at) const { return chosen_[at]; }

 private:
  // Ignores the budget, so that a dump's first non-finite and first divergent op always have a row.
  void take(std::size_t at) {
    if (!chosen_[at] && room_ > 0) --room_;
    chosen_[at] = true;
  }

  const std::vector<CheckedOp>& ops_;
  std::vector<bool> chosen_;
  std::size_t room_;
};

RowChoice choose_rows(const std::vector<CheckedOp>& ops, std::size_t rows) {
  const auto non_finite = [](const CheckedOp& op) { return op.status == Status::NonFinite; };
  const auto divergent = [](const CheckedOp& op) { return op.comparison.rule.has_value(); };
  RowChoice choice(ops, rows);
  choice.take_first(1, rows / 16, non_finite);
  choice.take_first(1, rows / 16, divergent);
  choice.take_first(rows / 16, 0,
                    [&](const CheckedOp& op) { return non_finite(op) && op.finite.origin == Origin::Made; });
  choice.take_first(rows / 4, 0, divergent);
  choice.take_first(rows / 16, 0, [](const CheckedOp& op) { return op.status == Status::RunOnly; });
  choice.take_first(rows / 16, 0, [](const CheckedOp& op) { return op.status == Status::BaselineOnly; });
  choice.take_peaks();
  return choice;
}

void widen(std::optional<Bounds>& bounds, std::optional<double> value) {
  if (!value) return;
  bounds =
      bounds ? Bounds{std::min(bounds->low, *value), std::max(bounds->high, *value)} : Bounds{*value, *value};
}

void fold_ops(const std::vector<CheckedOp>& ops, std::size_t bins, PageDetail& detail) {
  detail.ops_per_bin = ops.back().index / bins + 1;
  detail.bins.resize(ops.back().index / detail.ops_per_bin + 1);
  for (const CheckedOp& op : ops) {
    OpBin& bin = detail.bins[op.index / detail.ops_per_bin];
    widen(bin.error, op.comparison.output.error);
    if (op.run != nullptr) widen(bin.magnitude, output_magnitude(*op.run));
    bin.status = std::max(bin.status, op.status);
  }
}

}  // namespace

PageDetail page_detail(const std::vector<CheckedOp>& ops, const NamePool& names, DetailBudget budget) {
  PageDetail detail;
  const auto choice = ops.size() > budget.rows ? std::optional(choose_rows(ops, budget.rows)) : std::nullopt;
  for (std::size_t at = 0; at < ops.size(); ++at) {
    if (!choice || choice->has(at)) detail.rows.push_back(shown_op(ops[at], names));
  }
  if (detail.rows.size() < ops.size()) fold_ops(ops, budget.bins, detail);
  return detail;
}

}  // namespace rlinsight::precision
