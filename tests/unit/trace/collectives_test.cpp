#include "support/files.h"
#include "trace/collective_kinds.h"
#include "trace_rows.h"

namespace rlinsight::testing::collectives {
namespace {

using ::testing::ElementsAre;

TEST(Collectives, KindsByName) {
  using enum CollectiveKind;
  for (const auto& [name, kind] : std::initializer_list<std::pair<const char*, CollectiveKind>>{
           {"_reduce_scatter_base", ReduceScatter},
           {"allgather_into_tensor_coalesced", AllGather},
           {"all_to_allv", AllToAll},
           {"gloo:recvAnySource", Receive},
           {"ncclBcast", Broadcast},
           {"ncclReduce", Reduce},
           {"hcom_batchSendRecv__1_2_1", SendReceive},
           {"hcom_receive", Receive},
           {"gather", Gather},
           {"scatter", Scatter},
           {"barrier", Barrier},
           {"coalesced", Unknown}})
    EXPECT_EQ(kind_of_call(name), kind) << name;
  for (const auto& [name, kind] : std::initializer_list<std::pair<const char*, CollectiveKind>>{
           {"ncclDevKernel_Reduce_Sum_f32_RING_LL", Reduce},
           {"ncclDevKernel_ReduceScatter_Sum_bf16_RING_LL", ReduceScatter},
           {"void vllm::cross_device_reduce_1stage<float, 8>", AllReduce},
           {"ncclDevKernel_Generic", Unknown},
           {"deep_ep::intranode::barrier<Broadcast>", Unknown}})
    EXPECT_EQ(kind_of_collective_kernel(name), kind) << name;
}

TEST(Collectives, TorchKernelArguments) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_SendRecv","pid":0,"tid":7,"ts":4,"dur":1,"args":{"Collective name":"recv",
     "In msg nelems":3,"Out msg nelems":3,"dtype":"Long","Group size":2,"Process Group Name":"9","Process Group Ranks":"[1, 5]","Src Rank":5}},
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_Generic","pid":0,"tid":7,"ts":1,"dur":1,"args":{"Collective name":"_allgather_base",
     "In msg nelems":10,"Out msg nelems":40,"dtype":"BFloat16","Group size":4,"Process Group Name":"2",
     "Process Group Ranks":"[1, 3, ..., 7]","Seq":12,"Comms Id":18446744073709551615}},
    {"ph":"X","cat":"kernel","name":"own_kernel","pid":0,"tid":7,"ts":2,"dur":1,"args":{"Collective name":"allreduce",
     "In msg nelems":5,"Out msg nelems":5,"dtype":"Mystery","Group size":8,"Process Group Name":"0","Process Group Ranks":"[]"}},
    {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":3,"dur":1},
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_SendRecv","pid":0,"tid":7,"ts":5,"dur":1},
    {"ph":"X","cat":"kernel","name":"nccl","pid":0,"tid":7,"ts":6,"dur":1,"args":{"Collective name":"broadcast","Group size":2}},
    {"ph":"X","cat":"kernel","name":"nccl","pid":0,"tid":7,"ts":7,"dur":1,"args":{"Collective name":"reduce",
     "In msg nelems":9223372036854775807,"dtype":"Float","Group size":3,"Process Group Name":"4","Process Group Ranks":"[1, ...]"}}],
    "distributedInfo":{"rank":1,"world_size":8,"pg_config":[{"pg_name":"2","pg_desc":"tp","pg_size":4,"ranks":[1,3,5,7]}]}})");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(collective_rows(trace),
              ElementsAre("1000 all_gather bfloat16 group=2 of=4 in=20 out=80 seq=12 id=18446744073709551615",
                          "2000 all_reduce group=0 of=8", "4000 receive int64 group=9 of=2 out=24 peer=5",
                          "5000 send_receive", "6000 broadcast of=2", "7000 reduce float32 group=4 of=3"));
  EXPECT_THAT(group_rows(trace),
              ElementsAre("9/ of=2 [1,5]", "2/tp of=4 [1,3,5,7]", "0/ of=8 [0,1,2,3,4,5,6,7]", "4/ of=3 []"));
}

// As on ROCm, and in traces from before 2023-12. The clamped events shift every later arrival.
TEST(Collectives, TorchFactsOnTheHostOnly) {
  TempFolder folder;
  folder.write("trace.json", R"({"traceEvents":[
    {"ph":"X","cat":"kernel","name":"nccl","pid":0,"tid":7,"ts":0,"dur":1,"args":{"Collective name":"barrier"}},
    {"ph":"X","cat":"user_annotation","name":"gloo:barrier","pid":1,"tid":1,"ts":0,"dur":1},
    {"ph":"X","cat":"cpu_op","name":"record_param_comms","pid":1,"tid":1,"ts":9000000010,"dur":9,"args":{"Collective name":"_reduce_scatter_base",
     "In msg nelems":30,"Out msg nelems":10,"dtype":"Half","Group size":3,"Process Group Name":"5","Process Group Ranks":"[2, ...]",
     "Global rank start":2,"Global rank stride":4,"Seq":7}},
    {"ph":"X","cat":"cpu_op","name":"record_param_comms","pid":1,"tid":1,"ts":9000000011,"dur":1,"args":{"Collective name":"send"}},
    {"ph":"X","cat":"cuda_runtime","name":"hipExtLaunchKernel","pid":1,"tid":1,"ts":9000000013,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"cuda_runtime","name":"hipExtLaunchKernel","pid":1,"tid":2,"ts":9000000013,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"cuda_runtime","name":"hipLaunchKernel","pid":1,"tid":1,"ts":9000000015,"dur":1,"args":{"correlation":3}},
    {"ph":"X","cat":"user_annotation","name":"nccl:all_to_all","pid":1,"tid":1,"ts":9000000020,"dur":5,"args":{"Input Dims":[[2,3]],"Input type":["float"]}},
    {"ph":"X","cat":"cuda_runtime","name":"hipExtLaunchKernel","pid":1,"tid":1,"ts":9000000021,"dur":1,"args":{"correlation":4}},
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_Generic","pid":0,"tid":7,"ts":9000000030,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_Generic","pid":0,"tid":7,"ts":9000000031,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"kernel","name":"cast","pid":0,"tid":7,"ts":9000000032,"dur":1,"args":{"correlation":3}},
    {"ph":"X","cat":"kernel","name":"ncclKernel_SendRecv","pid":0,"tid":7,"ts":9000000034,"dur":1,"args":{"correlation":4}},
    {"ph":"X","cat":"gpu_user_annotation","name":"gloo:all_gather","pid":0,"tid":3,"ts":9000000033,"dur":1},
    {"ph":"X","cat":"user_annotation","name":"gloo:all_gather","pid":1,"tid":3,"ts":9000000033,"dur":4,"args":{"Input Dims":[[]],"Input type":["long int"]}}]})");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(collective_rows(trace),
              ElementsAre("9000000030000 reduce_scatter float16 group=5 of=3 in=60 out=20 seq=7",
                          "9000000031000 unknown", "9000000033000 all_gather thread=3 int64 in=8",
                          "9000000034000 all_to_all float32 in=24"));
  EXPECT_THAT(group_rows(trace), ElementsAre("5/ of=3 [2,6,10]"));
}

// An SQL literal of a payload in domain 1. Each field takes eight bytes.
std::string payload(std::uint64_t schema, std::vector<std::uint64_t> fields) {
  fields.insert(fields.begin(), {1, schema, 8 * fields.size(), 32});
  std::string text = "x'";
  for (const std::uint64_t field : fields) {
    for (unsigned shift = 0; shift < 64; shift += 8) text += fmt::format("{:02x}", field >> shift & 255U);
  }
  return text + "'";
}

TEST(Collectives, NcclPayloadsInNsight) {
  enum Schema : std::uint8_t { Init = 1, Sized, WithPeer };
  std::string sql = R"(
    CREATE TABLE StringIds(id, value);
    INSERT INTO StringIds VALUES (1,'cuLaunchKernelEx'), (2,'ncclDevKernel_Generic'), (3,'ncclDevKernel_SendRecv');
    CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES(domainId, schemaId, name, "offset");
    INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (1,1,'NCCL communicator ID',NULL), (1,1,'No. of ranks',8),
      (1,2,'NCCL communicator ID',NULL), (1,2,'Message size [bytes]',8),
      (1,3,'NCCL communicator ID',NULL), (1,3,'Message size [bytes]',8), (1,3,'Peer rank',16);
    CREATE TABLE NVTX_EVENTS(start, "end", eventType, text, globalTid, binaryData TEXT);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, "end", globalTid, correlationId, nameId);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, "end", globalPid, demangledName, correlationId);)";
  const auto range = [&](int start, int end, std::string_view name, const std::string& blob = "NULL") {
    sql += fmt::format("INSERT INTO NVTX_EVENTS VALUES ({},{},59,'{}',16777221,{});", start, end, name, blob);
  };
  const auto launch = [&](int time, int name) {
    sql += fmt::format(R"(INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ({0},{0}+1,16777221,{0},1);
                          INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1000+{0},1001+{0},16777216,{1},{0});)",
                       time, name);
  };
  range(1, 2, "ncclCommInitRankConfig", payload(Init, {0xabc, 4}));
  range(10, 19, "ncclReduceScatter", payload(Sized, {0xabc, 4096}));
  launch(12, 2);
  // A pipeline's exchange, in nested groups.
  range(20, 21, "ncclGroupStart");
  range(22, 23, "ncclGroupStart");
  range(24, 25, "ncclSend", payload(WithPeer, {0xabc, 100, 3}));
  range(26, 27, "ncclGroupEnd");
  range(28, 29, "ncclRecv", payload(WithPeer, {0xabc, 60, 3}));
  range(30, 39, "ncclGroupEnd");
  launch(32, 3);
  range(40, 59, "nccl:all_to_all, op_id = 7");
  range(41, 42, "ncclGroupStart");
  range(43, 44, "ncclSend", payload(WithPeer, {0xdef, 8, 0}));
  range(45, 46, "ncclSend", payload(WithPeer, {0xdef, 16, 1}));
  range(50, 58, "ncclGroupEnd");
  launch(52, 3);
  // Which call became which kernel is not recorded.
  range(60, 61, "ncclGroupStart");
  range(62, 63, "ncclAllReduce", payload(Sized, {0xabc, 8}));
  range(64, 65, "ncclAllReduce", payload(Sized, {0xdef, 8}));
  range(66, 75, "ncclGroupEnd");
  launch(68, 2);
  launch(70, 2);
  range(80, 85, "ncclAllGather", payload(Sized, {0xdef}));  // cut short
  launch(82, 2);
  range(90, 95, "ncclBroadcast");  // exported without blobs
  launch(92, 2);
  range(100, 101, "ncclGroupStart");
  range(102, 103, "ncclSend", payload(WithPeer, {0xabc, 8, 1}));
  range(104, 105, "ncclSend", payload(WithPeer, {0xabc}));
  range(106, 110, "ncclGroupEnd");
  launch(107, 3);

  TempFolder folder;
  write_database(folder.path() / "report.sqlite", sql);
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(collective_rows(trace),
              ElementsAre("1012 reduce_scatter group=0xabc of=4 out=4096",
                          "1032 send_receive group=0xabc of=4 in=100 out=60 place=3",
                          "1052 all_to_all group=0xdef in=24", "1068 unknown", "1070 unknown",
                          "1082 all_gather group=0xdef", "1092 broadcast", "1107 send group=0xabc of=4"));
  EXPECT_THAT(group_rows(trace), ElementsAre("0xabc/ of=4 []", "0xdef/ []"));
}

TEST(Collectives, AscendTrace) {
  TempFolder folder;
  folder.write(
      "x_ascend_pt/profiler_metadata.json",
      R"({"parallel_group_info":{"group_name_5":{"group_name":"pp","group_rank":0,"global_ranks":[0,4]}}})");
  folder.write("x_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", R"([
    {"ph":"X","name":"hcom_allGather__112_3_1","pid":1123,"tid":4,"ts":"9.000","dur":1,"args":{"data_type":"BFP16","alg_type":"RING","count":50}},
    {"ph":"X","name":"hcom_allReduce__586_0_1","pid":1123,"tid":0,"ts":"2.000","dur":1,"args":{"rank_size":8,"data_type":"FP32","alg_type":"RING","count":7}},
    {"ph":"X","name":"hcom_alltoallv__586_-1_1","pid":1123,"tid":0,"ts":"1.000","dur":1,"args":{"data_type":"FP32","alg_type":"RING","count":7}},
    {"ph":"M","name":"thread_name","pid":1123,"tid":0,"args":{"name":"Group 0 Communication"}},
    {"ph":"M","name":"thread_name","pid":1123,"tid":4,"args":{"name":"Group group_name_5 Communication"}}])");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(collective_rows(trace),
              ElementsAre("1000 all_to_all float32 group=586 of=8",
                          "2000 all_reduce float32 group=586 of=8 in=28 out=28 nth=0",
                          "9000 all_gather bfloat16 group=group_name_5 of=2 in=100 nth=3"));
  EXPECT_THAT(group_rows(trace), ElementsAre("group_name_5/pp of=2 [0,4]", "586/ of=8 []"));
}

TEST(Collectives, AscendDatabase) {
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", R"(
    CREATE TABLE STRING_IDS(id, value);
    INSERT INTO STRING_IDS VALUES (1,'hcom_reduceScatter__112_4_1'), (2,'group_name_5'), (3,'hcom_send__007_0_1'), (4,'host%eth0_6');
    CREATE TABLE ENUM_HCCL_DATA_TYPE(id, name);
    INSERT INTO ENUM_HCCL_DATA_TYPE VALUES (3,'FP16'), (65534,'N/A');
    CREATE TABLE META_DATA(name, value);
    INSERT INTO META_DATA VALUES ('parallel_group_info','{"group_name_5":{"group_name":"dp","global_ranks":[0,2,4]}}');
    CREATE TABLE COMMUNICATION_OP(opName, startNs, endNs, groupName, dataType, count, rankSize);
    INSERT INTO COMMUNICATION_OP VALUES (1,500,600,2,3,21,NULL), (1,NULL,NULL,2,3,1,NULL), (3,100,200,4,65534,9,2);)");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(collective_rows(trace),
              ElementsAre("100 send group=host%eth0_6 of=2 nth=0",
                          "500 reduce_scatter float16 group=group_name_5 of=3 out=42 nth=4"));
  EXPECT_THAT(group_rows(trace), ElementsAre("group_name_5/dp of=3 [0,2,4]", "host%eth0_6/ of=2 []"));
}

}  // namespace
}  // namespace rlinsight::testing::collectives
