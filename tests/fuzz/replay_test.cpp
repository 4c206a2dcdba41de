// Runs the fuzz targets over their seeds, and over each input that once broke a reader.
#include <gtest/gtest.h>

#include "input_folder.h"
#include "targets.h"

namespace rlinsight::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

class Fuzz : public ::testing::TestWithParam<Target> {};

TEST_P(Fuzz, EverySeedGivesSomethingToShow) {
  const Files seeds = seeds_of(GetParam());
  ASSERT_FALSE(seeds.empty());
  for (const auto& [name, bytes] : seeds) EXPECT_TRUE(GetParam().read(bytes)) << name;
}

TEST_P(Fuzz, NoFindingComesBack) {
  EXPECT_NO_THROW(GetParam().read(""));
  for (const auto& [name, bytes] : stored_inputs("findings", GetParam().name))
    EXPECT_NO_THROW(GetParam().read(bytes)) << name;
}

INSTANTIATE_TEST_SUITE_P(Readers, Fuzz, ::testing::ValuesIn(kTargets));

}  // namespace
}  // namespace rlinsight::fuzz
