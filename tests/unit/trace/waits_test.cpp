#include "support/files.h"
#include "trace_rows.h"

namespace rlinsight::testing::waits {
namespace {

using ::testing::ElementsAre;

Rows queue_rows(const Trace& trace) {
  Rows rows;
  for (const QueuedCall& call : trace.queued_calls)
    rows.push_back(call_text(trace, call.enqueue) + " > " + call_text(trace, call.dequeue));
  return rows;
}

TEST(Waits, TorchByDefaultHasOnlyTheCalls) {
  TempFolder folder;
  folder.write("trace.json", R"json({"traceEvents":[
    {"ph":"X","cat":"cuda_runtime","name":"cudaEventRecordWithFlags","pid":1,"tid":1,"ts":1,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaStreamWaitEvent","pid":1,"tid":1,"ts":3,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"cuda_driver","name":"cuStreamSynchronize","pid":1,"tid":1,"ts":6,"dur":1,"args":{"correlation":3}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaStreamSynchronize","pid":1,"tid":1,"ts":5,"dur":3,"args":{"correlation":3}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaEventQuery","pid":1,"tid":1,"ts":9,"dur":1,"args":{"correlation":4}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaMemcpyAsync","pid":1,"tid":1,"ts":11,"dur":3,"args":{"correlation":5}},
    {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Pageable)","pid":0,"tid":7,"ts":12,"dur":1,"args":{"correlation":5}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaMemcpyAsync","pid":1,"tid":1,"ts":15,"dur":1,"args":{"correlation":6}},
    {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Pinned)","pid":0,"tid":7,"ts":16,"dur":1,"args":{"correlation":6}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaMemcpy","pid":1,"tid":1,"ts":17,"dur":1,"args":{"correlation":7}},
    {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoD (Device -> Device)","pid":0,"tid":7,"ts":18,"dur":1,"args":{"correlation":7}},
    {"ph":"X","cat":"cuda_runtime","name":"hipMemcpyWithStream","pid":1,"tid":1,"ts":19,"dur":1,"args":{"correlation":8}},
    {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoD (Device -> Device)","pid":0,"tid":7,"ts":20,"dur":0,"args":{"correlation":8}},
    {"ph":"X","cat":"cuda_runtime","name":"hipDeviceSynchronize","pid":1,"tid":1,"ts":21,"dur":1},
    {"ph":"X","cat":"cpu_op","name":"cudaDeviceSynchronize","pid":1,"tid":1,"ts":23,"dur":1}]})json");
  EXPECT_THAT(wait_rows(parse_whole(folder.path())),
              ElementsAre("record cudaEventRecordWithFlags@1000", "stall cudaStreamWaitEvent@3000",
                          "stream cudaStreamSynchronize@5000", "copy cudaMemcpyAsync@11000 copy@12000",
                          "copy hipMemcpyWithStream@19000 copy@20000", "device hipDeviceSynchronize@21000"));
}

TEST(Waits, TorchWithSyncEvents) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"cuda_sync","name":"Stream Wait Event","pid":2,"tid":20,"ts":5,"dur":1,
     "args":{"wait_on_stream":7,"wait_on_cuda_event_record_corr_id":1,"stream":20,"correlation":3,"device":2}},
    {"ph":"X","cat":"cuda_sync","name":"Event Sync","pid":2,"tid":-1,"ts":7,"dur":1,
     "args":{"wait_on_stream":-1,"wait_on_cuda_event_record_corr_id":-1,"stream":4294967295,"correlation":4,"device":2}},
    {"ph":"X","cat":"cuda_sync","name":"Stream Sync","pid":2,"tid":1000007,"ts":9,"dur":1,"args":{"stream":7,"correlation":5,"device":2}},
    {"ph":"X","cat":"cuda_sync","name":"Context Sync","pid":2,"tid":-1,"ts":11,"dur":1,"args":{"stream":-1,"correlation":6,"device":2}},
    {"ph":"X","cat":"cuda_event","name":"cudaEvent","pid":2,"tid":24,"ts":3,"dur":0,"args":{"stream":24,"correlation":2,"device":2}},
    {"ph":"X","cat":"kernel","name":"gemm","pid":2,"tid":7,"ts":1,"dur":9},
    {"ph":"X","cat":"cuda_runtime","name":"cudaEventRecord","pid":1,"tid":1,"ts":1,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaEventRecord","pid":1,"tid":1,"ts":3,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaStreamWaitEvent","pid":1,"tid":1,"ts":5,"dur":1,"args":{"correlation":3}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaEventSynchronize","pid":1,"tid":1,"ts":7,"dur":1,"args":{"correlation":4}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaStreamSynchronize","pid":1,"tid":1,"ts":9,"dur":1,"args":{"correlation":5}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","pid":1,"tid":1,"ts":11,"dur":1,"args":{"correlation":6}}]})");
  EXPECT_THAT(wait_rows(parse_whole(folder.path())),
              ElementsAre("record cudaEventRecord@1000 on=2:7*", "record cudaEventRecord@3000 on=2:24",
                          "stall cudaStreamWaitEvent@5000 on=2:20 for=cudaEventRecord@1000",
                          "event cudaEventSynchronize@7000 device=2",
                          "stream cudaStreamSynchronize@9000 device=2 on=2:7*",
                          "device cudaDeviceSynchronize@11000 device=2"));
}

// Event 5 is recorded three times in process 1, and once in process 2.
TEST(Waits, NsightFindsTheRecordingWithOrWithoutItsNumber) {
  for (const std::string_view column : {"eventSyncId", "unknownColumn"}) {
    TempFolder folder;
    write_database(folder.path() / "report.sqlite", fmt::format(R"(
      CREATE TABLE StringIds(id, value);
      INSERT INTO StringIds VALUES (1,'cudaEventRecord_v3020'), (2,'cudaStreamWaitEvent_v3020'),
        (3,'cudaEventSynchronize_v3020'), (4,'cudaMemcpyAsync_v3020');
      CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, "end", globalTid, correlationId, nameId);
      INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10,11,16777221,1,1), (20,21,16777221,2,1), (30,31,16777221,4,2),
        (40,41,16777221,5,1), (50,51,16777221,6,3), (60,69,16777221,7,4), (70,71,16777221,8,4), (25,26,33554438,3,1);
      CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT(globalPid, correlationId, deviceId, streamId, eventId, {0});
      INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (16777216,5,0,7,5,103), (16777216,1,0,7,5,101),
        (16777216,2,0,9,5,102), (33554432,3,0,7,5,102);
      CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION(globalPid, correlationId, deviceId, streamId, eventId, {0});
      INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (16777216,4,0,7,5,102), (16777216,6,0,4294967295,6,99);
      CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, "end", deviceId, streamId, globalPid, copyKind, dstKind, correlationId);
      INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (62,63,0,7,16777216,2,0,7), (72,73,0,7,16777216,2,1,8);)",
                                                                column));
    EXPECT_THAT(wait_rows(parse_whole(folder.path())),
                ElementsAre("record cudaEventRecord@10 on=0:7*", "record cudaEventRecord@20 on=0:9",
                            "record cudaEventRecord@40 on=0:7*", "record cudaEventRecord@25 on=0:7",
                            "stall cudaStreamWaitEvent@30 on=0:7* for=cudaEventRecord@20",
                            "event cudaEventSynchronize@50 device=0", "copy cudaMemcpyAsync@60 copy@62"))
        << column;
  }
}

TEST(Waits, AscendTrace) {
  TempFolder folder;
  folder.write("x_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", R"([
    {"ph":"X","name":"Dequeue@wait_event","cat":"dequeue","pid":1,"tid":2,"ts":"4.000","dur":3,"args":{"correlation_id":8}},
    {"ph":"X","name":"Dequeue@early","cat":"dequeue","pid":1,"tid":2,"ts":"1.000","dur":1,"args":{"correlation_id":7}},
    {"ph":"X","name":"Enqueue","cat":"enqueue","pid":1,"tid":1,"ts":"2.000","dur":1,"args":{"correlation_id":8}},
    {"ph":"X","name":"AscendCL@aclrtRecordEvent","pid":1091,"tid":2,"ts":"3.000","dur":1,"args":{"Thread Id":2,"connection_id":1}},
    {"ph":"X","name":"AscendCL@aclrtStreamWaitEvent","pid":1091,"tid":2,"ts":"5.000","dur":1,"args":{"Thread Id":2,"connection_id":2}},
    {"ph":"X","name":"AscendCL@aclrtSynchronizeStreamWithTimeout","pid":1091,"tid":1,"ts":"6.000","dur":9,"args":{"Thread Id":1,"connection_id":3}},
    {"ph":"X","name":"EVENT_RECORD","pid":1059,"tid":3,"ts":"9.000","dur":1,"args":{"Task Type":"EVENT_RECORD_SQE","connection_id":1}},
    {"ph":"X","name":"EVENT_WAIT","pid":1059,"tid":2,"ts":"6.000","dur":4,"args":{"Task Type":"EVENT_WAIT_SQE","connection_id":2}},
    {"ph":"X","name":"Add","pid":1059,"tid":2,"ts":"11.000","dur":1,"args":{"Task Type":"AI_CORE"}}])");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(wait_rows(trace), ElementsAre("record AscendCL@aclrtRecordEvent@3000 on=?:3 reached=10000",
                                            "stall AscendCL@aclrtStreamWaitEvent@5000 on=3:2*",
                                            "stream AscendCL@aclrtSynchronizeStreamWithTimeout@6000"));
  EXPECT_THAT(queue_rows(trace), ElementsAre("Enqueue@2000 > Dequeue@wait_event@4000"));
}

TEST(Waits, AscendDatabase) {
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", R"(
    CREATE TABLE STRING_IDS(id, value);
    INSERT INTO STRING_IDS VALUES (1,'aclrtRecordEvent'), (2,'aclrtStreamWaitEvent'), (3,'aclrtSynchronizeDevice'),
      (4,'EVENT_RECORD'), (5,'EVENT_WAIT'), (6,'MEMCPY_ASYNC'), (7,'Enqueue'), (8,'Dequeue@Add'), (9,'aten::add');
    CREATE TABLE CANN_API(startNs, endNs, type, globalTid, connectionId, name);
    INSERT INTO CANN_API VALUES (10,11,20000,6,1,1), (20,21,20000,6,2,2), (30,90,20000,6,3,3);
    CREATE TABLE TASK(startNs, endNs, deviceId, connectionId, taskType, streamId);
    INSERT INTO TASK VALUES (50,51,1,1,4,3), (25,52,1,2,5,2), (60,70,1,-1,6,2);
    CREATE TABLE PYTORCH_API(startNs, endNs, globalTid, name, type, connectionId);
    INSERT INTO PYTORCH_API VALUES (1,4,5,9,50001,2), (2,3,5,7,50002,0), (5,6,6,8,50002,1);
    CREATE TABLE CONNECTION_IDS(id, connectionId);
    INSERT INTO CONNECTION_IDS VALUES (0,900), (1,900), (2,900);)");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(wait_rows(trace), ElementsAre("record AscendCL@aclrtRecordEvent@10 on=1:3 reached=51",
                                            "stall AscendCL@aclrtStreamWaitEvent@20 on=1:2*",
                                            "device AscendCL@aclrtSynchronizeDevice@30"));
  EXPECT_THAT(queue_rows(trace), ElementsAre("Enqueue@2 > Dequeue@Add@5"));
}

}  // namespace
}  // namespace rlinsight::testing::waits
