#include <gtest/gtest.h>

#include <map>

#include "support/rules.h"
#include "views/flame/flame.h"

namespace rlinsight {

TEST(SharedRules, FlameAmounts) {
  const std::map<std::string, FlameUnit> units{
      {"samples", FlameUnit::Samples}, {"ms", FlameUnit::Milliseconds}, {"bytes", FlameUnit::Bytes}};
  for (const auto& row : rule_cases("flame_amounts"))
    EXPECT_EQ(amount_text(units.at(row.at("unit")), row.at("amount")), row.at("text").get<std::string>());
}

}  // namespace rlinsight
