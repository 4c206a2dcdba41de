#include "rlinsight/report/gates.h"

#include <gmock/gmock.h>

#include "rlinsight/base/error.h"

namespace rlinsight::testing {
namespace {

GateResult gate_on(const char* rule, const char* summary) {
  static constexpr FindingKind kStraggler{"straggler"};
  static constexpr FindingKind kLongTail{"long_tail"};
  const StageTable stages;
  return check_gates({parse_gate_rule(rule)}, summary,
                     {stages, {{"steps", &kStraggler}, {"steps", &kLongTail}}})
      .at(0);
}

GateResult gate_on_sample(const char* rule) {
  return gate_on(rule, R"({
    "complete": true, "first": null, "findings": [{"kind": "straggler", "rank": 2}], "none": [],
    "stages": {"update": {"wall_ms": 5.5}, "my.stage": {"wall_ms": 9, "idle_ms": null}},
    "steps": [{"step": 3, "wall_ms": 10, "loads": [1, 7]}, {"step": 4, "wall_ms": 20, "loads": [2, 3]}]})");
}

}  // namespace

TEST(Gates, PathsSelectValuesAndTheWorstDecides) {
  const std::vector<std::tuple<const char*, bool, GateValue>> cases{
      {"stages.update.wall_ms<=5.5", true, 5.5},
      {" stages.update.wall_ms < 5.5 ", false, 5.5},
      {"stages['my.stage'].wall_ms>1e0", true, 9.0},
      {"stages.*.wall_ms<=6", false, 9.0},
      {"steps[step=3].wall_ms==10", true, 10.0},
      {"steps[step=4,wall_ms=20].0.step!=3", true, 4.0},
      {"steps.wall_ms>=15", false, 10.0},
      {"steps[*].loads<8", true, 7.0},
      {"steps.1.loads.0==2", true, 2.0},
      {"steps[-1].wall_ms<=20", true, 20.0},
      {"steps.#==2", true, 2.0},
      {"findings[kind=long_tail].#==0", true, 0.0},
      {"none[kind=long_tail].#==0", true, 0.0},
      {"findings[kind=straggler].#==0", false, 1.0},
      {"findings.0.kind==straggler", true, std::string("straggler")},
      {"complete==true", true, true},
      {"first==null", true, {}},
      {"complete==null", false, true},
  };
  for (const auto& [rule, passes, value] : cases) {
    EXPECT_EQ(gate_on_sample(rule).passed, passes) << rule;
    EXPECT_TRUE(gate_on_sample(rule).value == value) << rule;
  }
  EXPECT_EQ(gate_on_sample("stages.update.wall_ms<=4").message,
            "stages.update.wall_ms is 5.5, but must be at most 4.");
}

TEST(Gates, AMessageRoundsButNeverAcrossOrOntoTheLimit) {
  const auto message = [](const char* rule) {
    return gate_on(rule, R"({"a": 34.77492781288626, "b": 41412345678})").message;
  };
  EXPECT_EQ(message("a<=20"), "a is 34.77, but must be at most 20.");
  EXPECT_EQ(message("a<=34.77"), "a is 34.775, but must be at most 34.77.");
  EXPECT_EQ(message("a<34.775"), "a is 34.77, and must be below 34.775.");
  EXPECT_EQ(message("a>34.7749"), "a is 34.775, and must be above 34.7749.");
  EXPECT_EQ(message("b<=1"), "b is 41412345678, but must be at most 1.");
}

TEST(Gates, AMissingMetricFails) {
  for (const char* rule : {"stages.critic.wall_ms<=1", "steps[step=9].wall_ms<=1", "steps.2.wall_ms<=99",
                           "stages.*.idle_ms<=1", "stages<=1", "findings[knid=straggler].#==0",
                           "memory.first==null", "none<=1", "complete.#==1", "none[a=1].x.#==0"}) {
    EXPECT_FALSE(gate_on_sample(rule).passed) << rule;
  }
  EXPECT_THAT(gate_on_sample("stages.critic.wall_ms<=1").message,
              ::testing::HasSubstr("no critic, only my.stage, update"));
}

TEST(Gates, MalformedRulesAreRefused) {
  for (const char* rule : {"", "a.b", "a=1", "a=<1", "<=1", "a..b<=1", "a<=", "a<=5s", "a==5s", "a<=nan",
                           "a<=1,000", "1<a<2", "a[k=1<=1", "a[]<=1", "a.#.b<=1", "a<=true"}) {
    EXPECT_THROW(parse_gate_rule(rule), Error) << rule;
  }
}

}  // namespace rlinsight::testing
