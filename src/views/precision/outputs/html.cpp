// The data of precision.html. web/data.ts describes the same shapes.
#include <fmt/format.h>

#include <algorithm>

#include "../findings.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"

namespace rlinsight::embedded {
std::string_view precision_script();
std::string_view precision_style();
}  // namespace rlinsight::embedded

namespace rlinsight::precision {
namespace {

JsonWriter& put_count(JsonWriter& json, std::size_t count) {
  return json.integer(static_cast<std::int64_t>(count));
}

// As text, which can hold NaN and infinity, and has only the digits that the page shows.
void put_figure(JsonWriter& json, std::optional<double> value, int digits) {
  if (value) json.text(fmt::format("{:.{}g}", *value, digits));
  if (!value) json.null();
}

void put_side(JsonWriter& json, const std::optional<ShownSide>& side) {
  if (!side) {
    json.null();
    return;
  }
  json.begin_array().text(printable(side->text));
  if (const auto& all = side->statistics) {
    for (const auto& [known, value] :
         {std::pair(all->has_range, all->max), std::pair(all->has_range, all->min),
          std::pair(all->has_mean, all->mean), std::pair(all->has_norm, all->norm)})
      put_figure(json, known ? std::optional(value) : std::nullopt, 6);
  }
  json.end_array();
}

void put_row(JsonWriter& json, const ShownOp& row) {
  put_count(json.begin_array(), row.index).text(printable(row.op)).text(status_name(row.status));
  for (const auto& figure : {row.input_error, row.output_error, row.magnitude}) put_figure(json, figure, 4);
  json.text(printable(row.reason)).text(printable(row.baseline_op));
  put_count(json, row.values_left_out).begin_array();
  for (const ShownValue& value : row.values) {
    json.begin_array().text(printable(value.name));
    put_side(json, value.run);
    put_side(json, value.baseline);
    put_figure(json, value.error, 4);
    json.boolean(value.is_garbage).boolean(value.is_culprit).end_array();
  }
  json.end_array().end_array();
}

void put_detail(JsonWriter& json, const PageDetail& detail) {
  json.begin_object().key("rows").begin_array();
  for (const ShownOp& row : detail.rows) put_row(json, row);
  put_count(json.end_array().key("opsPerBin"), detail.ops_per_bin).key("bins").begin_array();
  for (const OpBin& bin : detail.bins) {
    json.begin_array().text(status_name(bin.status));
    for (const auto& bounds : {bin.error, bin.magnitude}) {
      put_figure(json, bounds ? std::optional(bounds->low) : std::nullopt, 3);
      put_figure(json, bounds ? std::optional(bounds->high) : std::nullopt, 3);
    }
    json.end_array();
  }
  json.end_array().end_object();
}

template <typename Op>
void put_first(JsonWriter& json, const std::optional<Op>& op) {
  if (op)
    put_count(json.begin_object().key("index"), op->index).key("op").text(printable(op->op)).end_object();
  if (!op) json.null();
}

void put_dump(JsonWriter& json, const DumpResult& dump) {
  json.begin_object()
      .key("label")
      .text(printable(dump_label(dump.id)))
      .key("file")
      .text(printable(dump.id.file));
  json.key("isCompared").boolean(dump.baseline_file.has_value());
  put_count(json.key("ops"), dump.counts.ops);
  put_count(json.key("nonFinite"), dump.counts.non_finite);
  put_count(json.key("divergent"), dump.counts.divergent);
  put_count(json.key("oneSided"), dump.counts.run_only + dump.counts.baseline_only);
  put_count(json.key("baselineOnly"), dump.counts.baseline_only);
  json.key("maxError").number(dump.counts.max_error);
  put_first(json.key("firstNonFinite"), dump.first_non_finite);
  put_first(json.key("firstDivergence"), dump.first_divergence);
  json.end_object();
}

// Neighbouring dumps share a block: they compress well together, and the page decodes only the block in view.
std::size_t dumps_per_block(const Precision& precision) { return precision.dumps.size() / 16 + 1; }

std::string overview_json(const Precision& precision) {
  JsonWriter json;
  json.begin_object()
      .key("baseline")
      .text_or_null(precision.baseline ? std::optional(printable(*precision.baseline)) : std::nullopt);
  json.key("gaps").begin_array();
  for (const Gap& gap : precision.gaps) json.text(printable(gap.reason));
  json.end_array().key("limits").begin_array().number(kAgreeingError).number(kDivergedError).end_array();
  put_count(json.key("dumpsPerBlock"), dumps_per_block(precision)).key("evidence").begin_array();
  for (const OpPointer& pointer : precision.evidence) {
    put_count(json.begin_object().key("dump"), pointer.dump);
    put_count(json.key("index"), pointer.index).end_object();
  }
  json.end_array().key("dumps").begin_array();
  for (const DumpResult& dump : precision.dumps) put_dump(json, dump);
  return json.end_array().end_object().take();
}

void add_detail_blocks(Page& page, const Precision& precision) {
  const std::size_t size = dumps_per_block(precision);
  for (std::size_t first = 0; first < precision.dumps.size(); first += size) {
    JsonWriter json;
    json.begin_array();
    for (std::size_t index = first; index < std::min(first + size, precision.dumps.size()); ++index)
      put_detail(json, precision.dumps[index].detail);
    page.add_block(fmt::format("ops.{}", first / size), json.end_array().take());
  }
}

}  // namespace
}  // namespace rlinsight::precision

namespace rlinsight {

std::string precision_html(const Precision& precision, const Report& report) {
  Page page({embedded::precision_script(), embedded::precision_style()},
            {"Precision", precision.title, precision.synthetic}, report,
            findings_in(finding_kinds::kOfPrecision, report.findings));
  page.add_block("overview", precision::overview_json(precision));
  precision::add_detail_blocks(page, precision);
  return page.html();
}

}  // namespace rlinsight
