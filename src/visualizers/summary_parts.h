#pragma once

#include <string>
#include <vector>

#include "rlinsight/io/json_writer.h"
#include "rlinsight/model/report.h"

// What each view contributes to summary.json, summary.md and the terminal.
namespace rlinsight {

// A part of the text summary. All its strings are plain text; each renderer escapes them in its own way.
struct Section {
  std::string title;
  std::string text;
  std::vector<std::string> bullets;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
  std::size_t text_columns = 1;  // the others hold numbers, and are aligned to the right
  bool in_terminal = true;
  bool folded = false;  // in Markdown, behind a disclosure triangle
};

// What one view found, in a line.
struct Headline {
  std::string_view view;  // as in its page's heading
  std::string_view page;
  std::string title;  // the name of the input
  bool synthetic = false;
  std::string figures;  // without a full stop
};

// One for each view that ran.
std::vector<Headline> report_headlines(const Report& report);

void write_timeline_json(JsonWriter& json, const Timeline& timeline, const Diagnosis& diagnosis);
std::string timeline_headline(const Timeline& timeline);
std::vector<Section> timeline_sections(const Timeline& timeline, const Diagnosis& diagnosis);

void write_comparison_json(JsonWriter& json, const Comparison& comparison);
std::vector<Section> comparison_sections(const Comparison& comparison);

void write_heatmap_json(JsonWriter& json, const Heatmap& heatmap);
std::string heatmap_headline(const Heatmap& heatmap);
std::vector<Section> heatmap_sections(const Heatmap& heatmap);

void write_precision_json(JsonWriter& json, const Precision& precision);
std::string precision_headline(const Precision& precision);
std::vector<Section> precision_sections(const Precision& precision);

void write_memory_json(JsonWriter& json, const Memory& memory);
std::string memory_headline(const Memory& memory);
std::vector<Section> memory_sections(const Memory& memory);

void write_schedule_json(JsonWriter& json, const Schedule& schedule);
std::string schedule_headline(const Schedule& schedule);
std::vector<Section> schedule_sections(const Schedule& schedule);

void write_flame_json(JsonWriter& json, const Flame& flame);
std::string flame_headline(const Flame& flame);
std::vector<Section> flame_sections(const Flame& flame);

}  // namespace rlinsight
