#include <gtest/gtest.h>

#include <map>

#include "support/rules.h"
#include "views/schedule/outputs/marks.h"
#include "views/schedule/outputs/style.h"

namespace rlinsight::schedule_rules_test {
namespace {

nlohmann::json marks_for(const nlohmann::json& row) {
  constexpr std::array kLevels{"whole", "upper", "lower"};
  std::vector<PipelineOp> ops;
  for (const auto& op : row.at("ops"))
    ops.push_back({.start = op.at(0), .end = op.at(1), .kind = schedule_style::kOpKinds.at(op.at(2))});
  const Interval window{row.at("window").at(0), row.at("window").at(1)};
  nlohmann::json marks = nlohmann::json::array();
  for (const schedule_marks::Mark& mark : schedule_marks::marks_of(ops, window, row.at("pixel"))) {
    marks.push_back({{"start", mark.time.start},
                     {"end", mark.time.end},
                     {"first", mark.first - ops.data()},
                     {"count", mark.count},
                     {"level", kLevels.at(static_cast<std::size_t>(mark.level))},
                     {"work", mark.work},
                     {"busy", mark.busy}});
  }
  return marks;
}

TEST(SharedRules, ScheduleMarks) {
  for (const auto& row : rule_cases("schedule_marks"))
    EXPECT_EQ(marks_for(row).dump(), row.at("marks").dump()) << row.at("why");
}

TEST(SharedRules, IterationTimes) {
  for (const auto& row : rule_cases("iteration_times"))
    EXPECT_EQ(schedule_style::iteration_time_text(row.at("nanos")), row.at("text").get<std::string>());
}

TEST(SharedRules, ScheduleMemory) {
  const std::map<std::string, MemoryUnit> units{{"gibibytes", MemoryUnit::Gibibytes},
                                                {"microBatches", MemoryUnit::MicroBatches},
                                                {"given", MemoryUnit::Given}};
  for (const auto& row : rule_cases("schedule_memory")) {
    EXPECT_EQ(schedule_style::memory_text(row.at("memory").get<double>(), units.at(row.at("unit"))),
              row.at("text").get<std::string>());
  }
}

}  // namespace
}  // namespace rlinsight::schedule_rules_test
