#include <gmock/gmock.h>

#include "parsed.h"
#include "support/files.h"

namespace rlinsight::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Nanos kAscendOrigin = 1'773'285'904'640'000'000;
constexpr const char* kAscendDatabase =
    "e2e/node_a_77_20260312112504640_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_5.db";

constexpr const char* kAscendTables = R"(
  CREATE TABLE STRING_IDS(id, value);
  INSERT INTO STRING_IDS VALUES (1,'MatMul'), (2,'hcom_allGather__586_0_1'), (3,'MEMCPY_ASYNC'), (4,'EVENT_WAIT'), (5,'update_actor'), (6,'default');
  CREATE TABLE TASK(startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId);
  INSERT INTO TASK VALUES (100,200,3,1,10,0,2), (150,900,3,2,11,4,4), (50,60,3,3,12,3,2);
  CREATE TABLE COMPUTE_TASK_INFO(name, globalTaskId);
  INSERT INTO COMPUTE_TASK_INFO VALUES (1,10);
  CREATE TABLE COMMUNICATION_OP(opName, startNs, endNs, connectionId, groupName);
  INSERT INTO COMMUNICATION_OP VALUES (2,150,300,2,9);
  CREATE TABLE MSTX_EVENTS(startNs, endNs, eventType, message, globalTid, domainId);
  INSERT INTO MSTX_EVENTS VALUES (40,400,2,5,77,6), (45,45,0,5,77,6);)";

}  // namespace

TEST(Ascend, TraceNeedsNeitherArgsNorMetadataFirst) {
  TempFolder folder;
  folder.write("actor_update/x_ascend_pt/profiler_info_4.json", R"({"rank_id": "4"})");
  folder.write("actor_update/x_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", R"([
    {"ph":"X","name":"aten::add","cat":"cpu_op","pid":1,"tid":1,"ts":"1773285904640000.000","dur":900},
    {"ph":"X","name":"Computing","pid":4376751100,"tid":2,"ts":"1773285904640001.001","dur":2},
    {"ph":"X","name":"Communication","pid":4376751100,"tid":0,"ts":"1773285904640002.000","dur":3},
    {"ph":"X","name":"Free","pid":4376751100,"tid":3,"ts":"1773285904640005.000","dur":1},
    {"ph":"X","name":"Free","pid":5,"tid":3,"ts":"1773285904640100.000","dur":1},
    {"ph":"X","name":"MatMul","pid":64,"tid":2,"ts":"1773285904640001.001","dur":2,"args":{"Task Type":"AI_CORE","Physic Stream Id":2}},
    {"ph":"X","name":"EVENT_WAIT","pid":64,"tid":2,"ts":"1773285904640003.001","dur":2,"args":{"Task Type":"EVENT_WAIT_SQE"}},
    {"ph":"X","name":"hcom_allReduce__1_2_1","pid":96,"tid":0,"ts":"1773285904640002","dur":3,"args":{"alg_type":"RING"}},
    {"ph":"X","name":"update_actor","pid":9,"tid":9,"ts":"1773285904640000.5","dur":9,"args":{"event_type":"start/end","domain":"default"}},
    {"ph":"X","name":"update_actor","pid":64,"tid":2,"ts":"1773285904640001","dur":9,"args":{"Physic Stream Id":2,"Task Id":1}},
    {"ph":"X","name":"a mark","pid":9,"tid":9,"ts":"1773285904640001","dur":0,"args":{"event_type":"marker"}},
    {"ph":"M","name":"process_name","pid":5,"tid":0,"args":{"name":"CANN"}},
    {"ph":"M","name":"process_labels","pid":4376751100,"tid":0,"args":{"labels":"NPU 6"}},
    {"ph":"M","name":"process_name","pid":4376751100,"tid":0,"args":{"name":"Overlap Analysis"}}])");
  const Trace trace = parse_all(folder).at(0);
  EXPECT_EQ(trace.role, "actor_update");
  EXPECT_EQ(trace.origin.rank, 4);
  EXPECT_EQ(trace.extent.interval(), (Interval{kAscendOrigin + 1001, kAscendOrigin + 6000}));
  EXPECT_THAT(op_lines(trace, kAscendOrigin),
              ElementsAre("MatMul compute 6 1001-3001", "hcom_allReduce comm 6 2000-5000"));
  EXPECT_THAT(range_lines(trace, kAscendOrigin), ElementsAre("update_actor 500-9500"));
  ASSERT_EQ(trace.vendor.size(), 1U);
  EXPECT_THAT(trace.vendor[0].comm.parts(),
              ElementsAre(Interval{kAscendOrigin + 2000, kAscendOrigin + 5000}));
}

TEST(Ascend, DatabaseWithoutOverlapTableSpansComputeAndCommunication) {
  TempFolder folder;
  write_database(folder.path() / kAscendDatabase, kAscendTables);
  const Trace trace = parse_all(folder).at(0);
  EXPECT_THAT(op_lines(trace), ElementsAre("MEMCPY_ASYNC copy 3 50-60", "MatMul compute 3 100-200",
                                           "hcom_allGather comm 3 150-300"));
  EXPECT_THAT(range_lines(trace), ElementsAre("update_actor 40-400"));
  EXPECT_EQ(trace.extent.interval(), (Interval{100, 300}));
  EXPECT_EQ(trace.origin.rank, 5);
  EXPECT_EQ(trace.origin.host, "node_a");
}

TEST(Ascend, TheVendorsOverlapTableDecides) {
  TempFolder folder;
  write_database(folder.path() / kAscendDatabase, std::string(kAscendTables) + R"(
    CREATE TABLE OVERLAP_ANALYSIS(id, deviceId, startNs, endNs, type);
    INSERT INTO OVERLAP_ANALYSIS VALUES (0,3,110,190,0), (1,3,190,950,3);)");
  const Trace trace = parse_all(folder).at(0);
  EXPECT_THAT(trace.vendor.at(0).compute.parts(), ElementsAre(Interval{110, 190}));
  EXPECT_EQ(trace.extent.interval(), (Interval{110, 950}));
}

TEST(Ascend, ACutTraceGivesWayToTheDatabaseBesideIt) {
  TempFolder folder;
  write_database(folder.path() / kAscendDatabase, kAscendTables);
  folder.write(std::filesystem::path(kAscendDatabase).replace_filename("trace_view.json"),
               R"([{"ph":"X","na)");
  const std::vector<Trace> traces = parse_all(folder);
  ASSERT_EQ(traces.size(), 1U);
  EXPECT_EQ(traces[0].ops.size(), 3U);
  EXPECT_THAT(codes_of(traces[0]), ElementsAre("other_export_used"));
}

TEST(Ascend, ARawFolderGetsTheCommandThatAnalysesIt) {
  TempFolder folder;
  folder.write("x_ascend_pt/PROF_1/msprof_1.json", R"([{"ph":"X","pid":1,"ts":"5","dur":1}])");
  const std::vector<Trace> traces = parse_all(folder);
  ASSERT_EQ(traces.size(), 1U);
  EXPECT_THAT(traces[0].diagnostics.at(0).message, HasSubstr("torch_npu.profiler.profiler import analyse"));
}

}  // namespace rlinsight::testing
