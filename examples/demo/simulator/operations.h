#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What the simulated ranks run, under the names that each profiler gives it.
namespace rlinsight::sim {

enum class Effect : std::uint8_t {
  Function,  // only the host works, in Python
  Wait,      // the compute stream waits for a collective
  Matmul,
  Attention,
  Elementwise,
  CopyIn,
  CopyOut,  // the host waits for it
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Send,
  Receive,
  SendReceive,  // a batch of sends and receives with one neighbour
};

struct Operation {
  Effect effect;
  std::string_view host;
  std::string_view cuda;
  std::string_view ascend;
  // Its columns, and a product's inner size, in multiples of a tensor rank's share of the hidden size. At 0
  // it is the whole hidden size. For attention, `inner` counts the passes over a sequence.
  int columns = 0;
  int inner = 0;
  std::string_view collective;  // torch's "Collective name"
  std::string_view annotation;  // and its range around the launch

  [[nodiscard]] bool launches() const { return effect >= Effect::Matmul; }
  [[nodiscard]] bool is_compute() const { return launches() && effect < Effect::CopyIn; }
  [[nodiscard]] bool is_copy() const { return effect == Effect::CopyIn || effect == Effect::CopyOut; }
  [[nodiscard]] bool is_comm() const { return effect >= Effect::AllReduce; }
  [[nodiscard]] bool is_pairwise() const { return effect >= Effect::Send; }
};

inline constexpr Operation kPrepareBatch{Effect::Function, "engine/utils.py(71): prepare_micro_batch"};
inline constexpr Operation kSchedule{Effect::Function, "vllm/v1/core/sched/scheduler.py(179): schedule"};
inline constexpr Operation kStalledFunction{Effect::Function, "dataset/images.py(88): decode_images"};
inline constexpr Operation kCollectGarbage{Effect::Function, "Python GC"};
inline constexpr Operation kWait{Effect::Wait, "record_param_comms"};

inline constexpr Operation kLoadBatch{Effect::CopyIn, "aten::copy_", "Memcpy HtoD (Pinned -> Device)",
                                      "MEMCPY_ASYNC"};
inline constexpr Operation kItem{Effect::CopyOut, "aten::item", "Memcpy DtoH (Device -> Pinned)",
                                 "MEMCPY_ASYNC"};

inline constexpr std::string_view kSendRecvKernel =
    "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)";
inline constexpr Operation kAllReduce{
    .effect = Effect::AllReduce,
    .host = "c10d::allreduce_",
    .cuda = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    .ascend = "hcom_allReduce_",
    .collective = "allreduce",
    .annotation = "nccl:all_reduce"};
inline constexpr Operation kAllGather{
    .effect = Effect::AllGather,
    .host = "c10d::_allgather_base_",
    .cuda = "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    .ascend = "hcom_allGather_",
    .collective = "_allgather_base",
    .annotation = "nccl:_all_gather_base"};
inline constexpr Operation kReduceScatter{
    .effect = Effect::ReduceScatter,
    .host = "c10d::_reduce_scatter_base_",
    .cuda = "ncclDevKernel_ReduceScatter_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    .ascend = "hcom_reduceScatter_",
    .collective = "_reduce_scatter_base",
    .annotation = "nccl:_reduce_scatter_base"};
inline constexpr Operation kAllToAll{.effect = Effect::AllToAll,
                                     .host = "c10d::alltoall_base_",
                                     .cuda = kSendRecvKernel,
                                     .ascend = "hcom_alltoallv_",
                                     .collective = "all_to_allv",
                                     .annotation = "nccl:all_to_all"};
inline constexpr Operation kSend{.effect = Effect::Send,
                                 .host = "c10d::send",
                                 .cuda = kSendRecvKernel,
                                 .ascend = "hcom_send_",
                                 .collective = "send",
                                 .annotation = "nccl:send"};
inline constexpr Operation kReceive{.effect = Effect::Receive,
                                    .host = "c10d::recv_",
                                    .cuda = kSendRecvKernel,
                                    .ascend = "hcom_receive_",
                                    .collective = "recv",
                                    .annotation = "nccl:recv"};
inline constexpr Operation kSendReceive{.effect = Effect::SendReceive,
                                        .host = "c10d::send",
                                        .cuda = kSendRecvKernel,
                                        .ascend = "hcom_batchSendRecv_",
                                        .annotation = "nccl:coalesced"};

inline constexpr Operation kEmbedding{
    Effect::Elementwise, "aten::embedding",
    "void at::native::vectorized_gather_kernel<16, long>(char*, char*, long*, int, long)",
    "aclnnEmbedding_GatherV2AiCore_GatherV2"};
inline constexpr Operation kLoss{
    Effect::Elementwise, "aten::_log_softmax",
    "void at::native::cunn_SoftMaxForward<8, c10::BFloat16, float>(c10::BFloat16*, int)",
    "aclnnLogSoftmax_LogSoftmaxAiCore_LogSoftmaxV2", 2};
inline constexpr Operation kAdam{
    Effect::Elementwise, "aten::_fused_adamw_",
    "void at::native::multi_tensor_apply_kernel<at::native::FusedOptimizerTensorListMetadata<4>, "
    "at::native::FusedAdamMathFunctor<float, 4>>(float*)",
    "aclnnApplyAdamWV2_ApplyAdamWV2", 12};
inline constexpr Operation kSample{
    Effect::Elementwise, "aten::multinomial",
    "void flashinfer::sampling::TopPSamplingFromProbKernel<1024u, float, int>(float*, int*)",
    "aclnnApplyTopKTopP_ApplyTopKTopPWithSorted"};
inline constexpr Operation kRmsNorm{Effect::Elementwise, "aten::rms_norm", "triton_red_fused_rms_norm_0",
                                    "RmsNorm"};

using Layer = std::array<Operation, 6>;

inline constexpr Layer kForwardLayer{
    Operation{
        Effect::Matmul, "aten::mm",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x256x64_warpgroupsize2x1x1_kernel__5x_cublas",
        "aclnnMatmul_MatMulV3Common_MatMulV3", 4},
    Operation{Effect::Attention, "flash_attn::_flash_attn_varlen_forward",
              "void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<128, 128, 64, 4, false, false, "
              "cutlass::bfloat16_t>, true>(flash::Flash_fwd_params)",
              "aclnnFlashAttentionVarLenScore_FlashAttentionScore", 1, 2},
    kRmsNorm,
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_TNT",
              "aclnnAddmm_MatMulCommon_MatMulV2", 5},
    Operation{
        Effect::Elementwise, "aten::silu",
        "void at::native::vectorized_elementwise_kernel<4, at::native::silu_kernel(at::TensorIteratorBase&)"
        "::{lambda(c10::BFloat16)#1}, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)",
        "SwiGlu", 5},
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_192x192_64x4_2x1_v_bz_coopB_TNN",
              "aclnnMatmul_MatMulCommon_MatMulV2", 0, 3}};

// Each product stands for the two that give the gradients of the input and of the weights.
inline constexpr Layer kBackwardLayer{
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_128x256_64x4_2x1_v_bz_coopA_NTN",
              "aclnnMm_MatMulV3Common_MatMulV3", 6},
    Operation{Effect::Elementwise, "aten::silu_backward", "triton_poi_fused_mul_silu_backward_1",
              "SwiGluGrad", 5},
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_192x192_64x4_2x1_v_bz_coopB_NNN",
              "aclnnMm_MatMulCommon_MatMulV2", 0, 10},
    Operation{Effect::Elementwise, "aten::_fused_rms_norm_backward", "triton_red_fused_rms_norm_backward_2",
              "RmsNormGrad"},
    Operation{
        Effect::Attention, "flash_attn::_flash_attn_varlen_backward",
        "void flash::flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel<Flash_bwd_kernel_traits<128, 64, 128, 8, "
        "cutlass::bfloat16_t>, true>(flash::Flash_bwd_params)",
        "aclnnFlashAttentionUnpaddingScoreGrad_FlashAttentionScoreGrad", 1, 5},
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_NNT",
              "aclnnMm_MatMulV3Common_MatMulV3", 0, 8}};

inline constexpr Layer kDecodeLayer{
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_128x8_64x12_2x1_v_bz_TNT",
              "aclnnMatmul_MatMulCommon_MatMulV2", 4},
    Operation{
        Effect::Attention, "vllm::unified_attention_with_output",
        "void vllm::paged_attention_v2_kernel<__nv_bfloat16, 128, 16, 128>(float*, __nv_bfloat16 const*)",
        "PagedAttentionMaskNdKernel", 1, 16},
    kRmsNorm,
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_256x8_64x6_2x1_v_bz_TNT",
              "aclnnMatmul_MatMulCommon_MatMulV2", 5},
    Operation{Effect::Elementwise, "_C::silu_and_mul",
              "void vllm::act_and_mul_kernel<c10::BFloat16, true>(c10::BFloat16*, c10::BFloat16 const*, int)",
              "SwiGlu", 5},
    Operation{Effect::Matmul, "aten::mm", "nvjet_tst_64x8_64x16_4x1_v_bz_TNT",
              "aclnnMatmul_MatMulCommon_MatMulV2", 0, 3}};

}  // namespace rlinsight::sim
