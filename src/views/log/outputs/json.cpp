#include <algorithm>

#include "../analysis/statistics.h"
#include "../analysis/words.h"
#include "outputs.h"

namespace rlinsight::log_view {
namespace {

std::optional<Nanos> time_or_null(std::optional<double> seconds) {
  return seconds ? std::optional(nanos_of(*seconds)) : std::nullopt;
}

void write_mean(JsonWriter& json, const std::optional<StageMean>& mean) {
  if (!mean) {
    json.null();
    return;
  }
  json.begin_object()
      .key("mean_ms")
      .millis(nanos_of(mean->per_step))
      .key("error_ms")
      .millis(nanos_of(mean->error));
  json.key("per_token_ms")
      .number(mean->per_token ? std::optional(*mean->per_token * 1000) : std::nullopt)
      .end_object();
}

void write_timers(JsonWriter& json, const RunAnalysis& own) {
  json.key("timers").begin_object();
  for (std::size_t index = 0; index < own.run.timers.size(); ++index) {
    const Timer& timer = own.run.timers[index];
    if (timer.use == Use::Untimed) continue;
    json.key(timer.name).begin_object();
    json.key("count").integer(count_logged(timer.seconds));
    json.key("mean_ms")
        .millis(nanos_of(mean(timer.seconds)))
        .key("p50_ms")
        .millis(nanos_of(exact_quantile(timer.seconds, 0.5)));
    json.key("max_ms")
        .millis(nanos_of(largest(timer.seconds)))
        .key("total_ms")
        .millis(nanos_of(sum(timer.seconds)));
    json.key("stage")
        .text(timer.stage)
        .key("counts_as")
        .text(use_name(timer.use))
        .key("inside")
        .text_unless_empty(timer.parent);
    json.key("fit");
    if (const auto fit = std::ranges::find(own.fits, index, &TokenFit::timer); fit != own.fits.end()) {
      json.begin_object()
          .key("fixed_ms")
          .millis(nanos_of(fit->fixed))
          .key("per_token_ms")
          .number(fit->per_token * 1000);
      json.key("r2").number(std::round(fit->explained * 1000) / 1000).end_object();
    } else {
      json.null();
    }
    json.end_object();
  }
  json.end_object();
}

void write_ending(JsonWriter& json, const Ending& ending) {
  json.begin_object().key("how").text(end_name(ending.how)).key("error").text_unless_empty(ending.line);
  json.key("timer").text_unless_empty(ending.timer).key("asked").text_unless_empty(ending.asked);
  json.key("collective").text_unless_empty(ending.collective).key("rank").integer(ending.rank).end_object();
}

void write_course(JsonWriter& json, const RunAnalysis& own) {
  json.key("restarts").begin_array();
  for (const Restart& restart : own.run.restarts) {
    json.begin_object()
        .key("step")
        .integer(own.run.steps[restart.index])
        .key("redone_steps")
        .integer(restart.redone_steps);
    json.key("redone_ms").millis(nanos_of(restart.redone)).key("down_ms").millis(time_or_null(restart.down));
    write_ending(json.key("after"), restart.ending);
    json.end_object();
  }
  json.end_array().key("slow_steps").begin_array();
  for (const Mark& mark : own.marks) {
    if (mark.kind == Mark::Kind::SlowStep && mark.timer)
      json.begin_object()
          .key("step")
          .integer(own.run.steps[mark.first])
          .key("timer")
          .text(own.run.timers[*mark.timer].name)
          .end_object();
  }
  write_ending(json.end_array().key("end"), own.run.ending);
}

void write_change(JsonWriter& json, const StageChange& change) {
  const auto growth = [](std::optional<double> was, std::optional<double> now) {
    return was && now ? std::optional(std::round(1e5 * (*now / *was - 1)) / 1000) : std::nullopt;
  };
  json.begin_object()
      .key("baseline_ms")
      .millis(time_or_null(per_step(change.baseline)))
      .key("current_ms")
      .millis(time_or_null(per_step(change.current)));
  json.key("delta_pct").number(growth(per_step(change.baseline), per_step(change.current)));
  json.key("per_token_delta_pct").number(growth(per_token(change.baseline), per_token(change.current)));
  json.key("regressed").boolean(change.regressed).end_object();
}

void write_comparison(JsonWriter& json, const Comparison& comparison) {
  write_change(json.begin_object().key("name").text(comparison.name).key("step"), comparison.step);
  json.key("stages").begin_object();
  for (const StageChange& change : comparison.stages) write_change(json.key(change.stage), change);
  json.end_object().end_object();
}

void write_texts(JsonWriter& json, const std::vector<std::string>& texts) {
  json.begin_array();
  for (const std::string& text : texts) json.text(text);
  json.end_array();
}

void write_run(JsonWriter& json, const RunAnalysis& own) {
  const Run& run = own.run;
  const auto step_or_null = [&](std::size_t index) {
    return run.steps.empty() ? std::nullopt : std::optional(run.steps[index]);
  };
  json.begin_object().key("name").text(run.name).key("framework").text_unless_empty(run.framework);
  write_texts(json.key("files"), run.files);
  json.key("steps")
      .integer(run.steps.size())
      .key("first_step")
      .integer(step_or_null(0))
      .key("last_step")
      .integer(step_or_null(run.steps.size() - 1));
  json.key("total_ms").millis(nanos_of(own.whole)).key("p50_step_ms").millis(time_or_null(own.typical_step));
  json.key("tokens_per_step").number(own.tokens_per_step).key("devices").integer(own.devices);
  json.key("tokens_per_s_per_device").number(own.throughput).key("mfu").number(own.mfu);
  json.key("shares").begin_array();
  for (const Share& share : own.shares)
    json.begin_object()
        .key("name")
        .text(share.name)
        .key("time_ms")
        .millis(nanos_of(share.seconds))
        .end_object();
  write_mean(json.end_array().key("step"), own.step);
  json.key("stages").begin_object();
  for (const StageMean& stage : own.stages) write_mean(json.key(stage.stage), stage);
  write_timers(json.end_object(), own);
  write_course(json, own);
  json.key("answers").begin_array();
  for (const Answer& answer : own.answers) {
    json.begin_object().key("topic").text(answer.topic).key("cost_ms").millis(time_or_null(answer.cost));
    json.key("question").text(answer.question).key("message").text(answer.message).end_object();
  }
  write_texts(json.end_array().key("overrides"), own.overrides);
  if (own.comparison) write_comparison(json.key("baseline"), *own.comparison);
  json.end_object();
}

}  // namespace

void write_json(JsonWriter& json, const Result& result) {
  json.begin_object().key("synthetic").boolean(result.synthetic).key("runs").begin_array();
  for (const RunAnalysis& own : result.runs) write_run(json, own);
  json.end_array().end_object();
}

}  // namespace rlinsight::log_view
