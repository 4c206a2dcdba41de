#include "rlinsight/report/report.h"

#include <gmock/gmock.h>

#include <array>

#include "rlinsight/base/problems.h"

namespace rlinsight {

TEST(Report, ListsAProblemOfAFileOnceWhicheverViewsMeetIt) {
  const auto met = [](const Problem& problem, const char* file, const char* cause) {
    return Diagnostic{problem.severity, std::string(problem.code), file, 1, cause};
  };
  Report report;
  add_diagnostics(report,
                  {met(problems::kCutFile, "a.db", "in TASK"), met(problems::kBadRecord, "a.db", "2 tasks"),
                   met(problems::kBadRecord, "a.db", "2 tasks"), met(problems::kSomeRanks, "", "traces")});
  add_diagnostics(
      report, {met(problems::kCutFile, "a.db", "in OP_MEMORY"), met(problems::kCutFile, "b.db", "other file"),
               met(problems::kBadRecord, "a.db", "5 rows"), met(problems::kSomeRanks, "", "traces"),
               met(problems::kSomeRanks, "", "loads")});
  std::vector<std::string> causes;
  for (const Diagnostic& one : report.diagnostics) causes.push_back(one.message);
  EXPECT_THAT(causes,
              ::testing::ElementsAre("in TASK", "2 tasks", "traces", "other file", "5 rows", "loads"));
}

TEST(Report, KeepsApartTheKindsOfTwoViewsThatShareAName) {
  const FindingKind measured{"pipeline_imbalance"};
  const FindingKind traced{"pipeline_imbalance"};
  const std::array catalogue{&traced};
  const std::vector<Finding> own = findings_in(catalogue, {{&measured, "first"}, {&traced, "second"}});
  ASSERT_EQ(own.size(), 1U);
  EXPECT_EQ(own[0].message, "second");
}

}  // namespace rlinsight
