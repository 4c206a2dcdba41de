#include "support/config_fixture.h"

namespace rlinsight {

using Interpolation = ConfigFixture;

TEST_F(Interpolation, SeesFinalValuesAcrossLayers) {
  const std::string yaml = file("input:\n  path: old\noutput:\n  path: ${input.path}/w${..pipeline.jobs}\n");
  EXPECT_EQ(load_config({"input.path=new", yaml, "pipeline.jobs=4"}).text("output.path"), "new/w4");
  EXPECT_EQ(load_config({"output.path=${timeline.visualizer.width}"}).text("output.path"), "2000");
}

TEST_F(Interpolation, AWholeValueKeepsItsShape) {
  EXPECT_THAT(load_config({"input.path=[a,b]", "baseline.path=[${input.path},c]"}).list("baseline.path"),
              ElementsAre("a", "b", "c"));
  EXPECT_EQ(load_config({"output.path=${input.path}"}).text("output.path"), "output");
  EXPECT_THAT(refusal({"input.path=[a,b]", "output.path=${input.path}/x"}), HasSubstr("is a list"));
  EXPECT_THAT(refusal({"output.path=${input.path}/x"}), HasSubstr("is null"));
}

TEST_F(Interpolation, ReadsTheEnvironment) {
  const ScopedVariable variable("RLI_SET", "a,${b}");
  const std::vector<std::pair<std::string, Strings>> cases = {
      {"${oc.env:RLI_SET}", {"a,${b}"}},
      {"${oc.env:RLI_SET,other}/x", {"a,${b}/x"}},
      {"${oc.env:RLI_UNSET, 007}", {"007"}},
      {"${oc.env:RLI_UNSET,'x},y'}", {"x},y"}},
      {"${oc.env:RLI_UNSET,${oc.env:RLI_UNSET,${output.path}}}", {"output"}},
      {"[${oc.env:RLI_UNSET,x},y]", {"x", "y"}},
      {"${oc.env:RLI_UNSET,null}", {}},
  };
  for (const auto& [written, meant] : cases) {
    EXPECT_EQ(load_config({"input.path=" + written}).list("input.path"), meant) << written;
  }
}

TEST_F(Interpolation, RefusesWhatItCannotResolve) {
  EXPECT_THAT(refusal({"input.path=${output.path}", "output.path=${input.path}/x"}),
              HasSubstr("input.path -> output.path -> input.path"));
  EXPECT_THAT(refusal({"output.path=${oc.env:RLI_UNSET}"}), HasSubstr("'RLI_UNSET' is not set"));
  EXPECT_THAT(refusal({"output.path=${input.pat}"}), HasSubstr("Did you mean input.path?"));
  EXPECT_THAT(refusal({"output.path=${now:%H}"}), HasSubstr("unknown resolver 'now'"));
  EXPECT_THAT(refusal({"output.path=${input.path"}), HasSubstr("closing brace"));
  EXPECT_THAT(refusal({file("\noutput:\n  path: ${.path}\n")}), HasSubstr("run.yaml:3: output.path: "));
}

}  // namespace rlinsight
