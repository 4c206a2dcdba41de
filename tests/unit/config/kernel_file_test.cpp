#include "support/config_fixture.h"

namespace rlinsight {

class KernelFile : public ConfigFixture {
 protected:
  std::string kernels(std::string_view text) { return file(text, "timeline.parser.kernel_table"); }
};

// The names are those in each library's source.
TEST_F(KernelFile, OnlyCommunicationLibrariesCommunicate) {
  const KernelTable table = kernel_table_of(load_config({}));
  for (const char* name :
       {"ncclKernel_AllReduce", "_Z21ncclSymkDevKernel_", "void rccl_main_kernel",
        "void vllm::cross_device_reduce_2stage<>", "void (anonymous namespace)::multimem_all_reduce_kernel",
        "deep_ep::intranode::dispatch", "dpsk::ep::internode::combine",
        "all_reduce_one_shot_push_kernel<float>", "hybrid_ep::combine_kernel<int>", "kuserbuffers_pushrecv",
        "userbuffers_fp16_sum_inplace_gpu_rr<4>",
        "flashinfer::trtllm_mnnvl_allreduce::twoshotAllreduceKernel", "moe_comm::moeA2ADispatchKernel<2>",
        "void (anonymous namespace)::dispatchKernel<10, true>", "EpDispatchIntraNodeKernel_bf16",
        "aiter::reduce_scatter_cross_device_store<half>", "oneccl_allgatherv_large", "hccl::all_reduce",
        "allreduceAivKernel"}) {
    EXPECT_TRUE(table.communicates(name)) << name;
  }
  for (const char* name : {"at::native::reduce_kernel", "dpsk::grouped_gemm", "moe_dispatch", "syncclock",
                           "triton_poi_fused_all_reduce_0", "flash_fwd_splitkv_combine_kernel", "stepCombine",
                           "flashinfer::trtllm_allreduce::reduce_fusion::rms_norm_kernel<half>"}) {
    EXPECT_FALSE(table.communicates(name)) << name;
  }
}

TEST_F(KernelFile, AUsersEntriesWinInAnyLetterCase) {
  const KernelTable table = kernel_table_of(load_config({kernels(R"(
Compute: [ring_copy_local, nvshmem_init]
communication:
  - RING_
)")}));
  EXPECT_TRUE(table.communicates("void acme::ring_sum<4>(float*)"));
  EXPECT_TRUE(table.communicates("ncclDevKernel_Generic"));
  EXPECT_FALSE(table.communicates("ring_copy_local"));
  EXPECT_FALSE(table.communicates("nvshmem_init_array"));
  EXPECT_FALSE(table.communicates("string_sort"));
}

TEST_F(KernelFile, RefusesOtherShapes) {
  EXPECT_THAT(refusal({kernels("comunication: [a]\n")}),
              HasSubstr("run.yaml:1: unknown key 'comunication'. Did you mean communication?"));
  EXPECT_THAT(refusal({kernels("communication:\n  - acme::\n")}), HasSubstr("put it in quotes"));
  EXPECT_THAT(refusal({kernels("communication: ['']\n")}), HasSubstr("a name is empty"));
}

}  // namespace rlinsight
