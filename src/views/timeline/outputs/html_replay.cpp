// Times are written as nanoseconds since the timeline's start; stages and workers as their indices.
#include "html_replay.h"

#include <algorithm>

#include "../diagnosis/diagnosis.h"
#include "chart_style.h"
#include "folded_legs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/varint.h"
#include "rlinsight/io/json_writer.h"

namespace rlinsight {
namespace {

constexpr std::size_t kMostLegsOnPage = 50'000;  // about 1 MB

using PathShares = std::map<std::optional<std::uint32_t>, Nanos>;

void write_path_shares(JsonWriter& json, std::string_view key, const PathShares& shares) {
  json.key(key).begin_array();
  for (const auto& [index, time] : shares) json.begin_array().integer(index).integer(time).end_array();
  json.end_array();
}

void write_page_totals(JsonWriter& json, const PathTotals& totals) {
  json.key("totals").begin_object().key("length").integer(totals.length).key("byClass").begin_array();
  for (const Nanos time : totals.by_class.times) json.integer(time);
  json.end_array();
  write_path_shares(json, "byWorker", totals.by_worker);
  write_path_shares(json, "byStage", totals.by_stage);
  json.key("inferred").integer(totals.inferred).key("unprofiled").integer(totals.unprofiled).end_object();
}

void write_path_style(JsonWriter& json) {
  json.key("color").text(css_color(kPathColor)).key("classes").begin_array();
  for (std::size_t i = 0; i < kPathClasses; ++i)
    json.begin_object()
        .key("name")
        .text(kPathClassNames[i])
        .key("words")
        .text(kPathClassWords[i])
        .end_object();
  json.end_array();
}

// Writes figures per mean step.
class PredictionWriter {
 public:
  PredictionWriter(JsonWriter& json, const Replay& replay)
      : json_(json), replay_(replay), steps_(std::max<Nanos>(std::ssize(replay.paths), 1)) {}

  void write() {
    json_.key("stepTime").integer(replay_.step_time / steps_);
    write_outcomes("limits", replay_.limits, &Limit::question);
    write_outcomes("whatIf", replay_.what_if, &ScenarioSaving::scenario);
    write_pace();
    json_.key("assumptions").begin_array();
    for (const std::string& sentence : replay_.assumptions) json_.text(printable(sentence));
    json_.end_array();
  }

 private:
  void write_estimate(std::string_view key, const Saving& of_all_steps) {
    const Saving saving = of_all_steps.divided(steps_);
    json_.key(key)
        .begin_object()
        .key("text")
        .text(saving_text(saving))
        .key("middle")
        .integer(saving.middle());
    json_.key("expected").integer(saving.expected).end_object();
  }

  template <typename Outcome>
  void write_outcomes(std::string_view key, const std::vector<Outcome>& all, std::string Outcome::* change) {
    const Nanos whole = replay_.step_time;
    json_.key(key).begin_array();
    for (const Outcome& one : all) {
      const Saving& saving = one.saving;
      Saving left{.least = whole - saving.most, .most = whole - saving.least};
      if (saving.expected) left.expected = whole - *saving.expected;
      json_.begin_object().key("change").text(printable(one.*change));
      write_estimate("saving", saving);
      write_estimate("stepTime", left);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_pace() {
    json_.key("pace");
    if (!replay_.pace) {
      json_.null();
      return;
    }
    json_.begin_object().key("side").text(pool_name(replay_.pace->side));
    json_.key("slack").integer(replay_.pace->slack).end_object();
  }

  JsonWriter& json_;
  const Replay& replay_;
  Nanos steps_;
};

// Per leg: a bit for each class that has time, then those times.
std::string leg_split_bytes(const std::vector<FoldedLeg>& legs) {
  std::string bytes;
  for (const FoldedLeg& leg : legs) {
    std::uint64_t used = 0;
    for (std::size_t i = 0; i < kPathClasses; ++i)
      if (leg.split.times[i] > 0) used |= std::uint64_t{1} << i;
    append_varint(bytes, used);
    for (const Nanos time : leg.split.times)
      if (time > 0) append_varint(bytes, static_cast<std::uint64_t>(time));
  }
  return bytes;
}

void add_leg_columns(Page& page, const std::vector<FoldedLeg>& legs) {
  page.add_column("leg.start", legs, [](const FoldedLeg& leg) { return leg.time.start; });
  page.add_column("leg.length", legs, [](const FoldedLeg& leg) { return leg.time.length(); });
  page.add_column("leg.worker", legs, [](const FoldedLeg& leg) { return leg.worker; });
  page.add_column("leg.above", legs, [](const FoldedLeg& leg) { return leg.worker - leg.first_worker; });
  page.add_column("leg.below", legs, [](const FoldedLeg& leg) { return leg.last_worker - leg.worker; });
  page.add_column("leg.stage", legs, [](const FoldedLeg& leg) { return leg.stage ? *leg.stage + 1 : 0; });
  page.add_column("leg.count", legs, [](const FoldedLeg& leg) { return leg.count; });
  page.add_column("leg.inferred", legs, [](const FoldedLeg& leg) { return leg.is_inferred; });
  page.add_column("leg.partial", legs, [](const FoldedLeg& leg) { return leg.lacks_ranks; });
  page.add_block("leg.split", leg_split_bytes(legs));
}

// A leg's start counts from its step's earliest, which can lie before the timeline's.
void add_step_paths(Page& page, JsonWriter& json, const Replay& replay, Nanos origin) {
  const Nanos least = folding_length(replay, kMostLegsOnPage);
  std::vector<FoldedLeg> all;
  json.key("paths").begin_array();
  for (const StepPath& path : replay.paths) {
    const std::vector<FoldedLeg> legs = folded_legs(path.legs, least);
    Nanos start = legs.empty() ? origin : legs.front().time.start;
    for (const FoldedLeg& leg : legs) start = std::min(start, leg.time.start);
    for (const FoldedLeg& leg : legs) all.emplace_back(leg).time = leg.time.shifted(-start);
    json.begin_object().key("step").integer(path.step).key("start").integer(start - origin);
    json.key("legs").integer(std::ssize(legs)).key("clockOffset").integer(path.clock_offset);
    write_page_totals(json, path.totals);
    json.end_object();
  }
  json.end_array();
  add_leg_columns(page, all);
}

}  // namespace

void add_replay_blocks(Page& page, const Timeline& timeline, const Replay& replay) {
  JsonWriter json;
  json.begin_object();
  write_path_style(json);
  write_page_totals(json, replay.totals);
  PredictionWriter(json, replay).write();
  add_step_paths(page, json, replay, timeline.time.start);
  page.add_block("replay", json.end_object().take());
}

}  // namespace rlinsight
