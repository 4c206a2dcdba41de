#include <gmock/gmock.h>

#include "parsed.h"
#include "support/files.h"

namespace rlinsight::testing::host_events {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Lines = std::vector<std::string>;

Trace parse_host(const TempFolder& folder,
                 TraceNeeds needs = {
                     .host_ops = true, .launches = true, .counters = true, .every_host_op = true}) {
  const StageTable stages;
  std::string file;
  return read_capture(find_captures(list_files({folder.path()}), 1).sources.at(0),
                      {stages, some_kernels(), {}, needs}, file);
}

template <typename Items, typename Describe>
Lines lines_of(const Items& items, const Describe& describe) {
  Lines lines(items.size());
  std::ranges::transform(items, lines.begin(), describe);
  return lines;
}

Lines calls(const Trace& trace) {
  return lines_of(trace.host_ops, [&](const HostOp& op) {
    return fmt::format("{} {} {} {}-{}", trace.names[op.name],
                       split("op,python,runtime", ',')[static_cast<std::size_t>(op.kind)],
                       trace.threads[op.thread].thread, op.time.start, op.time.end);
  });
}

Lines threads(const Trace& trace) {
  return lines_of(trace.threads, [](const HostThread& one) {
    return fmt::format("{}/{} {}", one.process, one.thread, one.name);
  });
}

Lines launches(const Trace& trace) {
  Lines lines;
  for (const DeviceOpId op : trace.launches.ids()) {
    if (const auto launch = trace.launches[op])
      lines.push_back(trace.names[trace.host_ops[*launch].name] + " > " + trace.names[trace.ops[op].name]);
  }
  return lines;
}

Lines counters(const Trace& trace) {
  return lines_of(trace.counters, [](const MemoryCounter& counter) {
    std::string line = counter.name;
    for (const CounterSample sample : counter.samples)
      line += fmt::format(" {}:{}", sample.time, sample.bytes);
    return line;
  });
}

void expect_timeline_unchanged(const TempFolder& folder, const Trace& with_host) {
  const Trace plain = parse_all(folder).at(0);
  EXPECT_TRUE(plain.host_ops.empty() && plain.threads.empty() && plain.counters.empty());
  EXPECT_EQ(op_lines(plain), op_lines(with_host));
  EXPECT_EQ(range_lines(plain), range_lines(with_host));
  EXPECT_EQ(plain.extent.interval(), with_host.extent.interval());
  EXPECT_EQ(plain.job_extent.interval(), with_host.job_extent.interval());
  EXPECT_EQ(plain.identity, with_host.identity);

  const Trace light = parse_host(folder, {.launches = true});
  EXPECT_EQ(launches(light), launches(with_host));
  EXPECT_EQ(light.queued_calls.size(), with_host.queued_calls.size());
  EXPECT_EQ(light.extent.interval(), plain.extent.interval());
  EXPECT_EQ(codes_of(light), codes_of(plain));
  Lines needed = calls(with_host);
  std::erase_if(needed,
                [](const auto& call) { return !contains(call, " runtime ") && !contains(call, "queue@"); });
  EXPECT_EQ(calls(light), needed);
}

TEST(HostEvents, Torch) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":8,"dur":2,"args":{"correlation":41}},
    {"ph":"X","cat":"kernel","name":"orphan","pid":0,"tid":7,"ts":10,"dur":1,"args":{"correlation":40}},
    {"ph":"X","cat":"cpu_op","name":"aten::mm","pid":7,"tid":9,"ts":2,"dur":4},
    {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":7,"tid":9,"ts":3,"dur":1,"args":{"correlation":41}},
    {"ph":"X","cat":"python_function","name":"<built-in method mm of type object at 0x7f3a>","pid":7,"tid":7,"ts":1,"dur":6},
    {"ph":"X","cat":"user_annotation","name":"load","pid":7,"tid":8,"ts":1,"dur":9},
    {"ph":"X","cat":"gpu_user_annotation","name":"load","pid":0,"tid":7,"ts":8,"dur":2},
    {"ph":"X","cat":"Trace","name":"PyTorch Profiler","pid":"Spans","tid":"PyTorch Profiler","ts":1,"dur":20},
    {"ph":"i","name":"[memory]","pid":7,"tid":9,"ts":5,"args":{"Total Reserved":64,"Total Allocated":0,"Device Type":1,"Device Id":2}},
    {"ph":"i","name":"[memory]","pid":7,"tid":9,"ts":4,"args":{"Total Reserved":64,"Total Allocated":16,"Device Type":1,"Device Id":2}},
    {"ph":"X","name":"[memory]","pid":7,"tid":9,"ts":4,"dur":9,"args":{"Total Reserved":0,"Total Allocated":8,"Device Type":0,"Device Id":-1}},
    {"ph":"M","name":"thread_name","pid":7,"tid":7,"args":{"name":"python"}},
    {"ph":"M","name":"thread_name","pid":0,"tid":7,"args":{"name":"stream 7 "}},
    {"ph":"M","name":"thread_name","pid":7,"tid":99,"args":{"name":"asleep"}}]})");
  const Trace trace = parse_host(folder);
  EXPECT_THAT(calls(trace), ElementsAre("<built-in method mm of type object> python 7 1000-7000",
                                        "aten::mm op 9 2000-6000", "cudaLaunchKernel runtime 9 3000-4000"));
  EXPECT_THAT(threads(trace), ElementsAre("0/7 python", "0/8 ", "0/9 "));
  EXPECT_THAT(launches(trace), ElementsAre("cudaLaunchKernel > gemm"));
  EXPECT_THAT(counters(trace), ElementsAre("CPU allocated 4000:8", "GPU 2 allocated 4000:16 5000:0",
                                           "GPU 2 reserved 4000:64"));
  expect_timeline_unchanged(folder, trace);

  const Trace unlinked = parse_host(folder, {.host_ops = true});
  EXPECT_EQ(calls(unlinked), calls(trace));
  EXPECT_THAT(launches(unlinked), IsEmpty());
  EXPECT_THAT(counters(unlinked), IsEmpty());
}

TEST(HostEvents, LaunchesSurviveTheRemovalOfClampedEventsAndBadCallsAreReported) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"cuda_runtime","name":"early","pid":7,"tid":5,"ts":0,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"kernel","name":"lost","pid":0,"tid":7,"ts":0,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"cpu_op","name":"backwards","pid":7,"tid":9,"ts":9000000000,"dur":-1},
    {"ph":"X","cat":"cuda_runtime","name":"backwards","pid":7,"tid":9,"ts":9000000000,"dur":-1},
    {"ph":"X","cat":"cuda_driver","name":"cuGraphLaunch","pid":7,"tid":9,"ts":9000000000,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"kernel","name":"a","pid":0,"tid":7,"ts":9000000001,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"kernel","name":"b","pid":0,"tid":7,"ts":9000000002,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"kernel","name":"c","pid":0,"tid":7,"ts":9000000003,"dur":1,"args":{"correlation":2}}]})");
  const Trace trace = parse_host(folder);
  EXPECT_THAT(launches(trace), ElementsAre("cuGraphLaunch > b", "cuGraphLaunch > c"));
  EXPECT_THAT(threads(trace), ElementsAre("0/9 "));
  EXPECT_THAT(codes_of(trace), ::testing::Contains("bad_record"));
  expect_timeline_unchanged(folder, trace);
}

TEST(HostEvents, TheJobsExtentLeavesOutTheProfilersStartAndStop) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"Trace","name":"PyTorch Profiler","pid":"Spans","tid":"PyTorch Profiler","ts":1,"dur":98},
    {"ph":"X","cat":"overhead","name":"Activity Buffer Request","pid":-1,"tid":0,"ts":2,"dur":3},
    {"ph":"X","cat":"python_function","name":"a.py(1): main","pid":7,"tid":7,"ts":3,"dur":90},
    {"ph":"X","cat":"cpu_op","name":"aten::mm","pid":7,"tid":7,"ts":10,"dur":4},
    {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":12,"dur":8},
    {"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","pid":7,"tid":7,"ts":80,"dur":1}]})");
  const Trace trace = parse_host(folder);
  EXPECT_EQ(trace.extent.interval(), (Interval{1000, 99000}));
  EXPECT_EQ(trace.job_extent.interval(), (Interval{10000, 20000}));
  expect_timeline_unchanged(folder, trace);
}

TEST(HostEvents, AProfilerStepIsOneRangeInEveryFormat) {
  const auto expect_steps = [](const TempFolder& folder, const Lines& steps) {
    const Trace trace = parse_host(folder);
    EXPECT_EQ(range_lines(trace), steps);
    EXPECT_THAT(calls(trace), IsEmpty());
    expect_timeline_unchanged(folder, trace);
  };
  for (const auto& [file, category] : {std::pair("trace.json", "Operator"),
                                       {"trace.json", ""},
                                       {"trace.json", "cpu_op"},
                                       {"trace_view.json", "cpu_op"}}) {
    TempFolder folder;
    folder.write(
        file, fmt::format(R"([{{"ph":"X","cat":"{}","name":"ProfilerStep#4","pid":7,"tid":7,"ts":1,"dur":2}},
      {{"ph":"X","cat":"gpu_user_annotation","name":"ProfilerStep#4","pid":0,"tid":7,"ts":2,"dur":2}}])",
                          category));
    expect_steps(folder, {"ProfilerStep#4 1000-3000"});
  }
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", R"(
    CREATE TABLE STRING_IDS(id, value);
    INSERT INTO STRING_IDS VALUES (1,'ProfilerStep#4');
    CREATE TABLE PYTORCH_API(startNs TEXT, endNs TEXT, globalTid, name, type);
    INSERT INTO PYTORCH_API VALUES ('10','30',4294967301,1,50001);
    CREATE TABLE STEP_TIME(id, startNs, endNs);
    INSERT INTO STEP_TIME VALUES (4,10,30), (5,30,60);
    CREATE TABLE OVERLAP_ANALYSIS(startNs, endNs, type);
    INSERT INTO OVERLAP_ANALYSIS VALUES (20,25,0);)");
  expect_steps(folder, {"ProfilerStep#4 10-30", "ProfilerStep#5 30-60"});
  EXPECT_EQ(parse_host(folder).job_extent.interval(), (Interval{20, 25}));
}

TEST(HostEvents, AscendTrace) {
  TempFolder folder;
  folder.write("x_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", R"([
    {"ph":"X","name":"aten::add","cat":"cpu_op","pid":1,"tid":1,"ts":"2.000","dur":3},
    {"ph":"X","name":"a.py(1): f","cat":"python_function","pid":1,"tid":1,"ts":"1.000","dur":5},
    {"ph":"X","name":"Dequeue@Add","cat":"dequeue","pid":1,"tid":2,"ts":"4.000","dur":3},
    {"ph":"X","name":"Add","pid":1059,"tid":2,"ts":"8.000","dur":1,"args":{"Task Type":"AI_CORE","connection_id":0}},
    {"ph":"X","name":"Node@launch","pid":1091,"tid":2,"ts":"5.000","dur":1,"args":{"Thread Id":2,"connection_id":0}},
    {"ph":"X","name":"hcom_allReduce_","pid":1091,"tid":2,"ts":"7.000","dur":1,"args":{"Thread Id":2,"connection_id":6}},
    {"ph":"X","name":"hcom_allReduce__5_0_1","pid":1123,"tid":0,"ts":"9.000","dur":2,"args":{"connection_id":6,"alg_type":"RING"}},
    {"ph":"X","name":"Notify_Wait","pid":1123,"tid":1,"ts":"9.000","dur":1,"args":{"notify_id":"0"}},
    {"ph":"C","name":"APP/HBM","pid":1155,"tid":0,"ts":"3.000","args":{"KB":2.0}},
    {"ph":"C","name":"APP/DDR","pid":1155,"tid":0,"ts":"3.000","args":{"KB":5.0}}])");
  const Trace trace = parse_host(folder);
  EXPECT_THAT(calls(trace), ElementsAre("a.py(1): f python 1 1000-6000", "aten::add op 1 2000-5000",
                                        "Dequeue@Add op 2 4000-7000", "Node@launch runtime 2 5000-6000",
                                        "hcom_allReduce_ runtime 2 7000-8000"));
  EXPECT_THAT(launches(trace), ElementsAre("Node@launch > Add", "hcom_allReduce_ > hcom_allReduce"));
  EXPECT_THAT(counters(trace), ElementsAre("NPU 3 used by the process 3000:2048"));
  expect_timeline_unchanged(folder, trace);
}

constexpr const char* kAscendHostTables = R"(
  CREATE TABLE STRING_IDS(id, value);
  INSERT INTO STRING_IDS VALUES (1,'MatMul'), (2,'aten::mm'), (3,'launch'), (4,'a.py(1): f'), (5,'PTA'), (6,'PTA+GE'), (7,'GE'), (8,'hcom_allGather__5');
  CREATE TABLE PYTORCH_API(startNs TEXT, endNs TEXT, globalTid, name, type);
  INSERT INTO PYTORCH_API VALUES ('20','30',4294967301,2,50001), ('10','40',4294967301,4,50003);
  CREATE TABLE CANN_API(startNs, endNs, type, globalTid, connectionId, name);
  INSERT INTO CANN_API VALUES (50,60,10000,4294967302,11,3), (70,80,5500,4294967302,12,3);
  CREATE TABLE MEMORY_RECORD(component, timestamp, totalAllocated, totalReserved, deviceId);
  INSERT INTO MEMORY_RECORD VALUES (5,25,8,16,3), (6,25,10,16,3), (7,26,2,0,3);)";

TEST(HostEvents, AscendDatabase) {
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", std::string(kAscendHostTables) + R"(
    CREATE TABLE TASK(startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId);
    INSERT INTO TASK VALUES (100,200,3,11,10,0,2);
    CREATE TABLE COMPUTE_TASK_INFO(name, globalTaskId);
    INSERT INTO COMPUTE_TASK_INFO VALUES (1,10);
    CREATE TABLE COMMUNICATION_OP(opName, startNs, endNs, connectionId, groupName);
    INSERT INTO COMMUNICATION_OP VALUES (8,150,300,12,9);)");
  const Trace trace = parse_host(folder);
  EXPECT_THAT(calls(trace), ElementsAre("a.py(1): f python 5 10-40", "aten::mm op 5 20-30",
                                        "Node@launch runtime 6 50-60", "Hccl@launch runtime 6 70-80"));
  EXPECT_THAT(launches(trace), ElementsAre("Node@launch > MatMul", "Hccl@launch > hcom_allGather"));
  EXPECT_THAT(counters(trace),
              ElementsAre("NPU 3 GE allocated 26:2", "NPU 3 allocated 25:8", "NPU 3 reserved 25:16"));
  expect_timeline_unchanged(folder, trace);
}

TEST(HostEvents, AscendDatabaseWithoutDeviceWorkKeepsItsExtent) {
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", kAscendHostTables);
  const Trace trace = parse_host(folder);
  EXPECT_EQ(trace.extent.interval(), (Interval{10, 80}));
  expect_timeline_unchanged(folder, trace);
}

TEST(HostEvents, NsightLinksWithinEachProcessAndUndoesTheShift) {
  TempFolder folder;
  write_database(folder.path() / "report.sqlite", R"(
    CREATE TABLE StringIds(id, value);
    INSERT INTO StringIds VALUES (1,'cudaLaunchKernel_v7000'), (2,'cuMemcpy_v2'), (3,'gemm'), (4,'python');
    CREATE TABLE META_DATA_EXPORT(name, value);
    INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_CONFIG_TIME_SHIFT','1000');
    CREATE TABLE ThreadNames(nameId, globalTid);
    INSERT INTO ThreadNames VALUES (4,16777221), (4,99);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, "end", globalTid, correlationId, nameId);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1030,1040,33554438,7,2), (1010,1020,16777221,7,1);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, "end", deviceId, streamId, globalPid, demangledName, correlationId);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1100,1200,0,7,16777216,3,7);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, "end", deviceId, streamId, globalPid, copyKind, correlationId);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1050,1060,1,7,33554432,1,7);
    CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS(start, globalPid, deviceId, address, bytes, memKind, memoryOperationType);
    INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (1009,16777216,0,64,8,2,1), (1005,16777216,0,64,8,2,0),
      (1006,16777216,0,128,4,2,0), (1007,16777216,0,512,99,2,1), (1008,16777216,0,256,99,1,0);)");
  const Trace trace = parse_host(folder);
  EXPECT_THAT(calls(trace), ElementsAre("cudaLaunchKernel runtime 5 10-20", "cuMemcpy_v2 runtime 6 30-40"));
  EXPECT_THAT(threads(trace), ElementsAre("1/5 python", "2/6 "));
  EXPECT_THAT(launches(trace), ElementsAre("cuMemcpy_v2 > Memcpy HtoD", "cudaLaunchKernel > gemm"));
  EXPECT_THAT(counters(trace), ElementsAre("GPU 0 allocated during the capture 5:8 6:12 9:4"));
  expect_timeline_unchanged(folder, trace);
}

TEST(HostEvents, NsightLinesComeInAnyOrder) {
  TempFolder folder;
  folder.write(
      "worker_process_7.1.jsonl",
      R"({"table":"CUPTI_ACTIVITY_KIND_MEMSET","start":7,"end":9,"globalPid":16777216,"correlationId":3}
{"table":"CUPTI_ACTIVITY_KIND_RUNTIME","start":5,"end":6,"globalTid":16777221,"correlationId":3,"nameId":1}
{"table":"StringIds","id":1,"value":"cudaMemset_v3020"})");
  EXPECT_THAT(launches(parse_host(folder)), ElementsAre("cudaMemset > Memset"));
}

}  // namespace
}  // namespace rlinsight::testing::host_events
