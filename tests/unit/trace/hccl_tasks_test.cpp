#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/files.h"
#include "trace_rows.h"

namespace rlinsight::testing::hccl_tasks {
namespace {

using ::testing::ElementsAre;

// The events of a trace_view.json. Times are microseconds.
class Lanes {
 public:
  void group(int lane, std::string_view name) {
    events_.push_back(fmt::format(
        R"({{"ph":"M","name":"thread_name","pid":1123,"tid":{},"args":{{"name":"Group {} Communication"}}}})",
        lane, name));
  }
  void call(int lane, int start, int end, std::string_view name, std::string_view more = "") {
    add(lane, start, end, name, fmt::format(R"({}"alg_type":"RING")", more));
  }
  void task(int lane, int start, int end, std::string_view type, std::int64_t peer,
            std::string_view link = "HCCS", int bytes = 4) {
    add(lane, start, end, type,
        fmt::format(R"j("dst rank":{},"transport type":"{}","size(Byte)":{},"link type":"{}")j", peer,
                    link == "ROCE" ? "RDMA" : "SDMA", bytes, link));
  }
  [[nodiscard]] Rows rows() const {
    TempFolder folder;
    folder.write("x_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json",
                 fmt::format("[{}]", fmt::join(events_, ",")));
    return collective_rows(parse_whole(folder.path()));
  }

 private:
  void add(int lane, int start, int end, std::string_view name, const std::string& args) {
    events_.push_back(
        fmt::format(R"({{"ph":"X","name":"{}","pid":1123,"tid":{},"ts":"{}.000","dur":{},"args":{{{}}}}})",
                    name, lane, start, end - start, args));
  }

  std::vector<std::string> events_;
};

TEST(HcclTasks, TransitIsTheCopyingOfOnePlane) {
  Lanes lanes;
  lanes.task(1, 10, 12, "Memcpy", 0xFFFFFFFF, "ON_CHIP");
  lanes.task(2, 12, 80, "Notify_Wait", 1);
  lanes.task(2, 90, 96, "Memcpy", 1);
  lanes.task(2, 80, 84, "Reduce_Inline", 1);
  lanes.task(3, 80, 92, "Memcpy", 5);
  lanes.call(0, 10, 100, "hcom_allReduce__586_0_1");
  // Uneven: the first plane would hide most of it.
  lanes.task(2, 100, 101, "Memcpy", 1);
  lanes.task(3, 100, 130, "Memcpy", 5);
  lanes.call(0, 100, 140, "hcom_alltoallv__586_1_1");
  lanes.call(0, 150, 160, "hcom_allReduce__586_2_1");
  // Another group at the same time, of a recorded size.
  lanes.task(5, 20, 23, "Memcpy", 1);
  lanes.call(4, 20, 99, "hcom_allGather__112_0_1", R"("rank_size":4,)");
  lanes.group(0, "0");
  lanes.group(4, "1");
  EXPECT_THAT(lanes.rows(), ElementsAre("10000 all_reduce group=586 nth=0 least=6 transit=10000",
                                        "20000 all_gather group=112 of=4 nth=0 transit=3000",
                                        "100000 all_to_all group=586 nth=1 least=6 transit=30000",
                                        "150000 all_reduce group=586 nth=2 least=6"));
}

TEST(HcclTasks, APayloadLastsUntilItsSignalsHaveReturned) {
  Lanes lanes;
  lanes.group(0, "world");
  for (const int at : {100, 200}) {
    lanes.task(1, at, at + 1, "RDMASend", 9, "ROCE");
    lanes.task(1, at + 1, at + 50, "Notify_Wait", 9);
    lanes.task(1, at + 50, at + 51, "RDMASend", 9, "ROCE", 4096);
    lanes.task(1, at + 51, at + 52, "RDMASend", 9, "ROCE", 4096);
    lanes.task(1, at + 52, at + 53, "RDMASend", 9, "ROCE");
    lanes.task(1, at + 53, at + 70, "Notify_Wait", 9);
    lanes.task(1, at + 70, at + 71, "RDMASend", 9, "ROCE");
    lanes.task(1, at + 71, at + 75, "Notify_Wait", 9);
  }
  lanes.task(1, 300, 301, "RDMASend", 9, "ROCE", 4096);
  lanes.call(0, 100, 180, "hcom_allGather__586_0_1");
  lanes.call(0, 200, 280, "hcom_send__586_1_1");
  lanes.call(0, 300, 380, "hcom_send__586_2_1");
  EXPECT_THAT(lanes.rows(), ElementsAre("100000 all_gather group=world nth=0 least=10 transit=25000",
                                        "200000 send group=world nth=1 least=10 transit=20000",
                                        "300000 send group=world nth=2 least=10"));
}

TEST(HcclTasks, TheAiCpusKernelIsNoFurtherCall) {
  Lanes lanes;
  lanes.group(0, "world");
  lanes.group(2, "world");
  lanes.call(2, 12, 48, "allreduceAicpuKernel_586_0_1");
  lanes.task(3, 30, 37, "Memcpy", 1);
  lanes.call(0, 10, 50, "hcom_allReduce__586_0_1");
  lanes.call(2, 60, 70, "MatmulAllReduceMc2AicpuKernel_586_1_1");
  EXPECT_THAT(lanes.rows(), ElementsAre("10000 all_reduce group=world nth=0 least=2 transit=7000",
                                        "60000 all_reduce group=world least=2"));
}

TEST(HcclTasks, Database) {
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", R"(
    CREATE TABLE STRING_IDS(id, value);
    INSERT INTO STRING_IDS VALUES (1,'hcom_allReduce__586_0_1'), (2,'world'), (3,'allreduceAicpuKernel_586_0_1'),
      (4,'hcom_send__586_1_1'), (5,'hcom_allGather__112_0_1'), (6,'other'),
      (10,'Memcpy'), (11,'Notify_Wait'), (12,'RDMASend'), (13,'N/A');
    CREATE TABLE ENUM_HCCL_TRANSPORT_TYPE(id, name);
    INSERT INTO ENUM_HCCL_TRANSPORT_TYPE VALUES (0,'SDMA'), (1,'RDMA');
    CREATE TABLE ENUM_HCCL_LINK_TYPE(id, name);
    INSERT INTO ENUM_HCCL_LINK_TYPE VALUES (0,'ON_CHIP'), (1,'HCCS'), (3,'ROCE');
    CREATE TABLE ENUM_HCCL_RDMA_TYPE(id, name);
    INSERT INTO ENUM_HCCL_RDMA_TYPE VALUES (0,'RDMA_SEND_NOTIFY'), (1,'RDMA_SEND_PAYLOAD');
    CREATE TABLE COMMUNICATION_OP(opName, startNs, endNs, groupName);
    INSERT INTO COMMUNICATION_OP VALUES (3,105,195,2), (1,100,200,2), (4,300,400,2), (5,110,500,6);
    CREATE TABLE COMMUNICATION_TASK_INFO(globalTaskId, groupName, planeId, dstRank, taskType, transportType, linkType, size, rdmaType);
    INSERT INTO COMMUNICATION_TASK_INFO VALUES (1,2,0,0,10,0,0,64,NULL), (2,2,1,7,11,0,1,0,NULL), (3,2,1,1,10,0,1,64,NULL),
      (4,2,0,1,12,1,3,4,1), (5,2,0,1,12,1,3,4,0), (6,2,0,1,11,1,3,0,NULL),
      (7,6,4294967295,4294967295,13,65534,65534,-1,65534);
    CREATE TABLE TASK(globalTaskId, startNs, endNs, deviceId, taskType);
    INSERT INTO TASK VALUES (1,105,110,0,13), (2,110,170,0,13), (3,170,190,0,13), (3,NULL,NULL,0,13),
      (4,310,311,0,13), (5,311,312,0,13), (6,312,350,0,13), (7,110,500,0,13);)");
  EXPECT_THAT(
      collective_rows(parse_whole(folder.path())),
      ElementsAre("100 all_reduce group=world nth=0 least=8 transit=20", "110 all_gather group=other nth=0",
                  "300 send group=world nth=1 least=8 transit=40"));
}

}  // namespace
}  // namespace rlinsight::testing::hccl_tasks
