#include "support/files.h"
#include "trace_rows.h"

namespace rlinsight::testing::shapes {
namespace {

using ::testing::ElementsAre;

TEST(Shapes, TypesByEachProfilersName) {
  for (const char* name : {"c10::BFloat16", "BFloat16", "BFP16", "DT_BF16"})
    EXPECT_EQ(data_type_named(name), DataType::BFloat16) << name;
  EXPECT_EQ(size_in_bytes(3, data_type_named("c10::Float8_e4m3fn")), 3);
  EXPECT_EQ(size_in_bytes(3, data_type_named("c10::complex<double>")), 48);
  for (const char* name : {"", "Scalar", "INVALID_TYPE", "Float4_e2m1fn_x2"})
    EXPECT_EQ(size_in_bytes(3, data_type_named(name)), std::nullopt) << name;
}

TEST(Shapes, TorchOperatorsAndDevices) {
  TempFolder folder;
  folder.write("trace.json",
               R"({"deviceProperties":[{"id":0,"name":"NVIDIA H100"},{"id":1,"name":""}],"traceEvents":[
    {"ph":"X","cat":"cpu_op","name":"aten::cat","pid":1,"tid":1,"ts":5,"dur":1,"args":{"Concrete Inputs":["","[1, -1]"],
     "Input type":["TensorList","ScalarList"],"Input Dims":[[[1,2],[3]],[]]}},
    {"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":1,"dur":1,"args":{"Input Dims":[[8,32],[32,48]],
     "Input type":["c10::Half","c10::Half"],"Input Strides":[[32,1],[1,32]]}},
    {"ph":"X","cat":"cpu_op","name":"aten::matmul","pid":1,"tid":1,"ts":3,"dur":1,"args":{"Input Dims":[[8,32],[32,48]],
     "Input type":["c10::Half","c10::Half"],"Input Strides":[[32,1],[1,32]]}},
    {"ph":"X","cat":"Operator","name":"aten::relu","pid":1,"tid":1,"ts":7,"dur":1,"args":{"Input Dims":[[4]],"Input type":["float","float"]}},
    {"ph":"X","cat":"Operator","name":"aten::size","pid":1,"tid":1,"ts":10,"dur":1,"args":{"Input Dims":[[],[]],"Input type":["int","Int"]}},
    {"ph":"X","cat":"cpu_op","name":"no_operands","pid":1,"tid":1,"ts":8,"dur":1,"args":{"Input Dims":[]}},
    {"ph":"X","cat":"cpu_op","name":"not_recorded","pid":1,"tid":1,"ts":9,"dur":1}]})");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(shape_rows(trace), ElementsAre("aten::mm: float16[8,32]/[32,1] float16[32,48]/[1,32]",
                                             "aten::matmul: float16[8,32]/[32,1] float16[32,48]/[1,32]",
                                             "aten::cat: TensorList[][1,2][3] ScalarList[]=[1, -1]",
                                             "aten::relu: [4]", "aten::size: int32[] Int[]"));
  EXPECT_EQ(trace.shapes.size(), 4U);
  EXPECT_THAT(device_name_rows(trace), ElementsAre("0/0 NVIDIA H100"));
}

TEST(Shapes, NsightRangesAndDevices) {
  TempFolder folder;
  write_database(folder.path() / "report.sqlite", R"sql(
    CREATE TABLE NVTX_EVENTS(start, "end", eventType, text, globalTid);
    INSERT INTO NVTX_EVENTS VALUES (5,6,59,'aten::add, op_id = 3, sizes = [[4], []]',5), (3,4,59,'aten::relu, op_id = 2',5),
      (1,2,59,'aten::mm, seq = 1, op_id = 1, sizes = [[8, 32], [32, 48]], input_op_ids = [(0,0), (0,0)]',5);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, "end", globalPid, deviceId);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1,9,16777216,0), (1,9,33554432,0), (1,9,50331648,2);
    CREATE TABLE TARGET_INFO_GPU(id, name);
    INSERT INTO TARGET_INFO_GPU VALUES (0,'H100'), (1,'H100'), (2,'T4');
    CREATE TABLE TARGET_INFO_CUDA_DEVICE(pid, cudaId, gpuId);
    INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1,0,1), (2,0,2);)sql");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(shape_rows(trace), ElementsAre("aten::mm: [8,32] [32,48]", "aten::add: [4] []"));
  EXPECT_THAT(device_name_rows(trace), ElementsAre("1/0 H100", "3/2 T4"));
}

TEST(Shapes, AscendTrace) {
  TempFolder folder;
  folder.write("x_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", R"([
    {"ph":"X","name":"aten::addmm","cat":"cpu_op","pid":1,"tid":1,"ts":"2.000","dur":3,
     "args":{"Input Dims":"48;\r\n8,32;\r\n","Input type":"float;\r\nlong int;\r\nScalar"}},
    {"ph":"X","name":"empty_tensor","cat":"cpu_op","pid":1,"tid":1,"ts":"1.000","dur":1,"args":{}}])");
  EXPECT_THAT(shape_rows(parse_whole(folder.path())),
              ElementsAre("aten::addmm: float32[48] int64[8,32] Scalar[]"));
}

TEST(Shapes, AscendDatabaseEvenWithSwappedColumns) {
  TempFolder folder;
  write_database(folder.path() / "ascend_pytorch_profiler_0.db", R"(
    CREATE TABLE STRING_IDS(id, value);
    INSERT INTO STRING_IDS VALUES (1,'aten::mul'), (2,'4,2;'), (3,'float;Scalar'), (4,'MatMul'), (5,'"8,32;32,48"'),
      (6,'DT_BF16;DT_BF16'), (7,'"8,48"'), (8,'FLOAT'), (9,'N/A');
    CREATE TABLE PYTORCH_API(startNs, endNs, globalTid, name, type, inputShapes, inputDtypes);
    INSERT INTO PYTORCH_API VALUES (1,2,5,1,50001,2,3), (3,4,5,1,50001,3,2), (5,6,5,1,50001,NULL,NULL);
    CREATE TABLE COMPUTE_TASK_INFO(name, globalTaskId, inputShapes, inputDataTypes, outputShapes, outputDataTypes);
    INSERT INTO COMPUTE_TASK_INFO VALUES (4,10,5,6,7,8), (4,11,9,9,9,9);
    CREATE TABLE TASK(startNs, endNs, deviceId, globalTaskId, streamId);
    INSERT INTO TASK VALUES (30,40,3,10,2), (10,20,3,11,2);
    CREATE TABLE NPU_INFO(id, name);
    INSERT INTO NPU_INFO VALUES (3,'Ascend910B');)");
  const Trace trace = parse_whole(folder.path());
  EXPECT_THAT(shape_rows(trace),
              ElementsAre("aten::mul: float32[4,2] Scalar[]", "aten::mul: float32[4,2] Scalar[]",
                          "MatMul: bfloat16[8,32] bfloat16[32,48] -> float32[8,48]"));
  EXPECT_FALSE(trace.device_op_shapes.front());
  EXPECT_THAT(device_name_rows(trace), ElementsAre("0/3 Ascend910B"));
}

}  // namespace
}  // namespace rlinsight::testing::shapes
