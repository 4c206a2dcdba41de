#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What the simulated devices run, under the names that each profiler gives it.
namespace rlinsight::demo {

enum class Effect : std::uint8_t {
  Compute,
  Collective,  // ends at the same moment on all ranks, so the fast ones wait in it
  Prefetch,    // communication that hides behind the kernel before it
  CopyIn,
  CopyOut,
};

struct Operation {
  Effect effect;
  int weight;  // its length, relative to the others
  std::string_view host;
  std::string_view cuda;
  std::string_view ascend;

  [[nodiscard]] bool is_comm() const { return effect == Effect::Collective || effect == Effect::Prefetch; }
  [[nodiscard]] bool is_copy() const { return effect == Effect::CopyIn || effect == Effect::CopyOut; }
  [[nodiscard]] int stream() const { return is_comm() ? 20 : 7; }
};

inline constexpr Operation kLoadBatch{Effect::CopyIn, 6, "aten::copy_", "Memcpy HtoD (Pinned -> Device)",
                                      "MEMCPY_ASYNC"};
inline constexpr Operation kReadResult{Effect::CopyOut, 2, "aten::copy_", "Memcpy DtoH (Device -> Pinned)",
                                       "MEMCPY_ASYNC"};
inline constexpr Operation kAllGather{Effect::Collective, 3, "c10d::_allgather_base_",
                                      "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
                                      "hcom_allGather_"};
inline constexpr Operation kPrefetch{Effect::Prefetch, 0, kAllGather.host, kAllGather.cuda,
                                     kAllGather.ascend};
inline constexpr Operation kReduceScatter{
    Effect::Collective, 6, "c10d::_reduce_scatter_base_",
    "ncclDevKernel_ReduceScatter_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)", "hcom_reduceScatter_"};
inline constexpr Operation kAllReduce{
    Effect::Collective, 3, "c10d::allreduce_",
    "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)", "hcom_allReduce_"};
inline constexpr Operation kAdam{
    Effect::Compute, 20, "aten::_fused_adamw_",
    "void at::native::multi_tensor_apply_kernel<at::native::FusedOptimizerTensorListMetadata<4>, "
    "at::native::FusedAdamMathFunctor<float, 4>>(float*)",
    "aclnnApplyAdamWV2_ApplyAdamWV2"};
inline constexpr Operation kRmsNorm{Effect::Compute, 2, "aten::rms_norm", "triton_red_fused_rms_norm_0",
                                    "RmsNorm"};

inline constexpr std::array kForwardLayer{
    Operation{
        Effect::Compute, 16, "aten::linear",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x256x64_warpgroupsize2x1x1_kernel__5x_cublas",
        "aclnnMatmul_MatMulV3Common_MatMulV3"},
    kPrefetch,
    Operation{Effect::Compute, 11, "flash_attn::_flash_attn_varlen_forward",
              "void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<128, 128, 64, 4, false, false, "
              "cutlass::bfloat16_t>, true>(flash::Flash_fwd_params)",
              "aclnnFlashAttentionVarLenScore_FlashAttentionScore"},
    kRmsNorm,
    Operation{Effect::Compute, 13, "aten::linear", "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_TNT",
              "aclnnAddmm_MatMulCommon_MatMulV2"},
    Operation{
        Effect::Compute, 3, "aten::silu",
        "void at::native::vectorized_elementwise_kernel<4, at::native::silu_kernel(at::TensorIteratorBase&)"
        "::{lambda(c10::BFloat16)#1}, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)",
        "SwiGlu"},
    kAllGather};

inline constexpr std::array kBackwardLayer{
    Operation{Effect::Compute, 28, "autograd::engine::evaluate_function: MmBackward0",
              "nvjet_tst_128x256_64x4_2x1_v_bz_coopA_NTN", "aclnnMm_MatMulV3Common_MatMulV3"},
    kPrefetch,
    Operation{Effect::Compute, 5, "aten::silu_backward", "triton_poi_fused_mul_silu_backward_1",
              "SwiGluGrad"},
    Operation{
        Effect::Compute, 26, "flash_attn::_flash_attn_varlen_backward",
        "void flash::flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel<Flash_bwd_kernel_traits<128, 64, 128, 8, "
        "cutlass::bfloat16_t>, true>(flash::Flash_bwd_params)",
        "aclnnFlashAttentionUnpaddingScoreGrad_FlashAttentionScoreGrad"},
    Operation{Effect::Compute, 24, "autograd::engine::evaluate_function: AddmmBackward0",
              "nvjet_tst_192x192_64x4_2x1_v_bz_coopB_NNN", "aclnnMm_MatMulCommon_MatMulV2"},
    Operation{Effect::Compute, 4, "aten::_fused_rms_norm_backward", "triton_red_fused_rms_norm_backward_2",
              "RmsNormGrad"},
    kReduceScatter};

inline constexpr std::array kDecodeStep{
    Operation{Effect::Compute, 14, "aten::linear", "nvjet_tst_128x8_64x12_2x1_v_bz_TNT",
              "aclnnMatmul_MatMulCommon_MatMulV2"},
    Operation{
        Effect::Compute, 18, "vllm::unified_attention_with_output",
        "void vllm::paged_attention_v2_kernel<__nv_bfloat16, 128, 16, 128>(float*, __nv_bfloat16 const*)",
        "PagedAttentionMaskNdKernel"},
    kRmsNorm,
    Operation{Effect::Compute, 3, "_C::silu_and_mul",
              "void vllm::act_and_mul_kernel<c10::BFloat16, true>(c10::BFloat16*, c10::BFloat16 const*, int)",
              "SwiGlu"},
    kAllReduce,
    Operation{Effect::Compute, 3, "aten::multinomial",
              "void flashinfer::sampling::TopPSamplingFromProbKernel<1024u, float, int>(float*, int*)",
              "aclnnApplyTopKTopP_ApplyTopKTopPWithSorted"},
    kReadResult};

}  // namespace rlinsight::demo
