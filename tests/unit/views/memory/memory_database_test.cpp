#include <gtest/gtest.h>

#include "support/files.h"
#include "support/temp_folder.h"
#include "views/memory/readers/sources.h"

namespace rlinsight::memory_database_test {
namespace {

// One name has two string ids, as in torch_npu's files. "Conv2D" and the GE record are of another pool.
constexpr const char* kTables = R"(
  CREATE TABLE STRING_IDS (id, value);
  INSERT INTO STRING_IDS VALUES (1,'PTA'), (2,'GE'), (3,'aten::mm'), (4,'Conv2D'), (5,'aten::mm'),
    (6,'inner.py(2): f'), (7,'outer.py(1): g'), (8,'actor_update');
  CREATE TABLE MEMORY_RECORD (component, timestamp, totalAllocated, totalReserved, deviceId);
  INSERT INTO MEMORY_RECORD VALUES (1,100,1512,4096,3), (2,110,9999,9999,3), (1,300,2024,4096,3);
  CREATE TABLE OP_MEMORY (name, size, allocationTime, releaseTime, streamPtr, deviceId);
  INSERT INTO OP_MEMORY VALUES (3,512,100,NULL,7,3), (4,9999,110,120,NULL,3), (3,512,300,NULL,7,3);
  CREATE TABLE PYTORCH_API (startNs TEXT, endNs TEXT, name, callchainId);
  INSERT INTO PYTORCH_API VALUES ('90','105',5,0);
  CREATE TABLE PYTORCH_CALLCHAINS (id, stack, stackDepth);
  INSERT INTO PYTORCH_CALLCHAINS VALUES (0,6,0), (0,7,1);
  CREATE TABLE MSTX_EVENTS (startNs, endNs, eventType, message, globalTid);
  INSERT INTO MSTX_EVENTS VALUES (50,400,2,8,1);)";

TEST(MemoryDatabase, ReadsTheFrameworksPoolWithStacksAndStages) {
  const testing::TempFolder folder;
  testing::write_database(folder.path() / "a_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_5.db",
                          kTables);
  const MemorySearch search = find_memory_sources(list_files({folder.path()}), {});
  const StageTable stages(std::vector<StageEntry>{{"actor_update"}});
  const MemoryTrace trace = read_memory(search.sources.at(0), stages);

  EXPECT_TRUE(trace.diagnostics.empty());
  EXPECT_EQ(trace.stages.origin.rank, 5);
  EXPECT_EQ(trace.stages.ranges.at(0).time, (Interval{50, 400}));
  const DeviceMemory& memory = trace.devices.at(0);
  EXPECT_EQ(memory.device, 3);
  EXPECT_EQ(memory.levels.size(), 2U);
  ASSERT_EQ(memory.allocations.size(), 2U);
  const StackNode innermost = trace.stacks[memory.allocations[0].stack];
  EXPECT_EQ(trace.names[innermost.frame], "inner.py(2): f");
  EXPECT_EQ(trace.names[trace.stacks[innermost.parent].frame], "outer.py(1): g");
  EXPECT_EQ(memory.allocations[1].stack, 0U) << "no call contains its time";
}

TEST(MemoryDatabase, SaysWhyItNamesNoHolders) {
  const testing::TempFolder folder;
  testing::write_database(folder.path() / "ascend_pytorch_profiler_5.db",
                          std::string(kTables).append("DROP TABLE OP_MEMORY;"));
  const MemorySearch search = find_memory_sources(list_files({folder.path()}), {});
  const StageTable stages(std::vector<StageEntry>{{"actor_update"}});
  const MemoryTrace trace = read_memory(search.sources.at(0), stages);

  ASSERT_EQ(trace.diagnostics.size(), 1U);
  EXPECT_EQ(trace.diagnostics[0].code, "no_allocations");
  EXPECT_EQ(trace.devices.at(0).levels.size(), 2U);
}

}  // namespace
}  // namespace rlinsight::memory_database_test
