#include <fmt/format.h>

#include <algorithm>

#include "outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

void write_place(JsonWriter& json, const DumpId& id) {
  json.key("step").integer(id.step).key("stage").text_or_null(id.stage).key("rank").integer(id.rank);
  json.key("file").text(id.file);
}

void write_details(JsonWriter& json, const NonFiniteOp& op) {
  json.key("origin").text(origin_name(op.origin));
  json.key("inputs_finite").boolean(op.origin != Origin::Inherited && op.origin != Origin::Requested);
}

void write_details(JsonWriter& json, const DivergentOp& op) {
  json.key("baseline_op").text(op.baseline_op).key("rule").text(rule_name(op.rule));
  json.key("level").text(is_error(op.rule) ? "error" : "warning");
  json.key("input_error").number(op.input_error).key("output_error").number(op.output_error);
}

template <typename Op>
void write_first(JsonWriter& json, const DumpResult* dump, std::optional<Op> DumpResult::* first) {
  if (dump == nullptr || !(dump->*first)) {
    json.null();
    return;
  }
  const Op& op = *(dump->*first);
  json.begin_object().key("op").text(op.op).key("index").integer(static_cast<std::int64_t>(op.index));
  write_place(json, dump->id);
  write_details(json, op);
  json.key("reason").text(op.reason).end_object();
}

// With nothing compared, those counts are null, so that a gate on them cannot pass by mistake.
void write_counts(JsonWriter& json, const OpCounts& counts) {
  const auto write = [&json](std::string_view key, std::size_t count, bool known) {
    json.key(key).integer(known ? std::optional(static_cast<std::int64_t>(count)) : std::nullopt);
  };
  const bool aligned = counts.compared + counts.run_only > 0;
  write("ops", counts.ops, true);
  write("non_finite_ops", counts.non_finite, true);
  write("nan_ops", counts.nan, true);
  write("compared_ops", counts.compared, true);
  write("divergent_ops", counts.divergent, counts.compared > 0);
  write("error_ops", counts.errors, counts.compared > 0);
  write("run_only_ops", counts.run_only, aligned);
  write("baseline_only_ops", counts.baseline_only, aligned);
  json.key("max_error").number(counts.max_error);
}

void write_op_names(JsonWriter& json, const std::vector<std::string>& ops) {
  json.begin_array();
  for (const std::string& op : ops) json.text(op);
  json.end_array();
}

void write_dump(JsonWriter& json, const DumpResult& dump) {
  write_place(json.begin_object(), dump.id);
  json.key("baseline_file").text_or_null(dump.baseline_file);
  write_counts(json, dump.counts);
  write_first(json.key("first_non_finite"), &dump, &DumpResult::first_non_finite);
  write_first(json.key("first_divergence"), &dump, &DumpResult::first_divergence);
  write_op_names(json.key("run_only"), dump.run_only);
  write_op_names(json.key("baseline_only"), dump.baseline_only);
  json.end_object();
}

// A table for each kind of trouble, since two op names side by side are too wide for a terminal.
template <typename Op, typename Cause>
Section first_ops_section(const Precision& precision, std::optional<Op> DumpResult::* first,
                          const char* title, const char* cause, Cause cause_of) {
  Section section{.title = title, .columns = {"Dump", "Op", cause}, .text_columns = 3};
  for (const DumpResult& dump : precision.dumps) {
    if (const std::optional<Op>& op = dump.*first)
      section.rows.push_back({dump_label(dump.id), op->op, std::string(cause_of(*op))});
  }
  return section;
}

Section non_finite_section(const Precision& precision) {
  return first_ops_section(precision, &DumpResult::first_non_finite, "First op that is not finite, by dump",
                           "Origin", [](const NonFiniteOp& op) { return origin_name(op.origin); });
}

Section divergence_section(const Precision& precision) {
  return first_ops_section(precision, &DumpResult::first_divergence, "First op that diverges, by dump",
                           "Rule", [](const DivergentOp& op) { return rule_name(op.rule); });
}

Section change_section(const Precision& precision) {
  Section section{.title = "Ops against the baseline", .place = Section::Place::Change};
  const OpCounts& counts = precision.counts;
  if (precision.divergent_dump) {
    const DumpResult& dump = precision.dumps[*precision.divergent_dump];
    section.text =
        fmt::format("{} of {} {}. The first is {} ({}).", with_commas(counts.divergent),
                    counted(counts.compared, "compared op"), counts.divergent == 1 ? "diverges" : "diverge",
                    dump.first_divergence->op, dump_label(dump.id));
  } else if (precision.baseline) {
    section.text = counts.compared == 0
                       ? "No op could be compared."
                       : fmt::format("No op diverges, of {} compared.", with_commas(counts.compared));
  }
  return section;
}

Section gaps_section(const Precision& precision) {
  Section section{.title = "Not checked", .place = Section::Place::Next};
  for (const Gap& gap : precision.gaps)
    section.bullets.push_back(gap.stage ? fmt::format("{}: {}", *gap.stage, gap.reason) : gap.reason);
  return section;
}

Section one_sided_section(const Precision& precision) {
  Section section{.title = "Ops that only one side has"};
  const auto add = [&](std::string_view side, std::size_t count,
                       std::vector<std::string> DumpResult::* listed) {
    if (count == 0) return;
    const auto dump =
        std::ranges::find_if(precision.dumps, [&](const DumpResult& one) { return !(one.*listed).empty(); });
    std::vector<std::string> names = (*dump).*listed;
    names.resize(std::min<std::size_t>(names.size(), 3));
    section.bullets.push_back(fmt::format("{} only in {}: {}{}", counted(count, "op"), side,
                                          joined(names, ", "), count > names.size() ? ", ..." : ""));
  };
  add("this run", precision.counts.run_only, &DumpResult::run_only);
  add("the baseline", precision.counts.baseline_only, &DumpResult::baseline_only);
  return section;
}

}  // namespace
}  // namespace rlinsight::precision

namespace rlinsight {

void write_precision_json(JsonWriter& json, const Precision& precision) {
  using precision::DumpResult;
  const auto dump_at = [&](std::optional<std::size_t> index) {
    return index ? &precision.dumps[*index] : nullptr;
  };
  json.begin_object()
      .key("synthetic")
      .boolean(precision.synthetic)
      .key("baseline")
      .text_or_null(precision.baseline);
  precision::write_first(json.key("first_non_finite"), dump_at(precision.non_finite_dump),
                         &DumpResult::first_non_finite);
  precision::write_first(json.key("first_divergence"), dump_at(precision.divergent_dump),
                         &DumpResult::first_divergence);
  precision::write_counts(json, precision.counts);
  json.key("gaps").begin_array();
  for (const precision::Gap& gap : precision.gaps) {
    json.begin_object().key("stage").text_or_null(gap.stage).key("reason").text(gap.reason);
    json.key("only_comparison").boolean(gap.only_comparison).end_object();
  }
  json.end_array().key("dumps").begin_array();
  for (const DumpResult& dump : precision.dumps) precision::write_dump(json, dump);
  json.end_array().end_object();
}

std::string precision_headline(const Precision& precision) {
  const precision::OpCounts& counts = precision.counts;
  std::string line =
      fmt::format("{} in {}, {}", counted(counts.ops, "op"), counted(precision.dumps.size(), "dump"),
                  counts.non_finite == 0 ? "all finite" : with_commas(counts.non_finite) + " not finite");
  if (precision.baseline)
    line += fmt::format("; {} compared with {}, {} divergent", with_commas(counts.compared),
                        *precision.baseline, with_commas(counts.divergent));
  return precision.gaps.empty() ? line : line + "; not everything could be checked";
}

std::vector<Section> precision_sections(const Precision& precision) {
  std::vector<Section> sections{precision::change_section(precision), precision::gaps_section(precision),
                                precision::one_sided_section(precision)};
  // With a single dump, these tables would only repeat the findings.
  if (precision.dumps.size() > 1)
    sections.insert(sections.begin(),
                    {precision::non_finite_section(precision), precision::divergence_section(precision)});
  return sections;
}

}  // namespace rlinsight
