#include <gmock/gmock.h>

#include "support/temp_folder.h"
#include "views/precision/readers/readers.h"

namespace rlinsight::precision {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(OpStatistics, FlattensNestedValuesUnderTheirNames) {
  testing::TempFolder folder;
  const auto path = folder.write("dump.json", R"({"data": {
    "T.f.0.forward": {
      "input_args": [[null, {"dtype": "torch.bool", "shape": [ 2, 3.0 ], "Max": true, "Min": false, "Norm": null}],
                     {"type": "slice", "value": [1, null, null]}],
      "input_kwargs": {"value": {"type": "float", "value": -Infinity}, "shape": [{"type": "int", "value": 4}],
                       "group": {"type": "torch.ProcessGroup", "group_ranks": [0, 1]}},
      "is_recompute": false,
      "output": [{"dtype": "Float16", "shape": [], "Max": NaN, "Min": NaN, "Mean": 1e-3, "Norm": Infinity}]},
    "Module.fc.Linear.parameters_grad.0": {"weight": [{"dtype": "torch.float32", "shape": [1], "Max": 2, "Min": 2}]}
  }})");
  NamePool names;
  Diagnostics diagnostics;
  const OpDump dump = read_op_dump({path, "dump.json"}, names, diagnostics);
  std::vector<std::string> seen;
  for (const RecordedOp& op : dump.ops) {
    for (const OpValue& value : op.values) {
      seen.push_back((value.is_output ? "> " : "") + names[value.name] + ' ' + names[value.type] + ' ' +
                     names[value.form]);
    }
  }
  ASSERT_THAT(
      seen, ElementsAre("input.0.1 bool [2,3]", "input.1 slice [1,null,null]", "kwargs.value float -Infinity",
                        "kwargs.shape.0 int 4", "> output.0 float16 []", "> weight.0 float32 [1]"));
  const std::vector<OpValue>& values = dump.ops[0].values;
  EXPECT_EQ(values[0].statistics.max, 1);
  EXPECT_FALSE(values[0].statistics.has_norm);
  EXPECT_FALSE(values[2].statistics.is_finite());
  EXPECT_TRUE(values[4].statistics.has_nan());
  EXPECT_EQ(values[4].statistics.mean, 0.001);
  EXPECT_THAT(diagnostics, IsEmpty());
}

}  // namespace rlinsight::precision
