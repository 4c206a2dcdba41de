# Which kernels communicate. A kernel with a "Collective name" argument does, whatever this table says. To add your own,
# write a file of the same shape and pass it as timeline.parser.kernel_table=FILE.
#
# An entry matches from the start of any word of a kernel's name, in any letter case. A bare "reduce" or "dispatch"
# would catch compute kernels, so each entry names a library or one of its kernels.
communication:
  # NVIDIA's, AMD's, Microsoft's, Intel's and Meta's collectives
  - nccl
  - rccl
  - msccl
  - nvshmem
  - oneccl_
  - "hccl::"
  # Ascend's collectives on the vector cores and on the AI CPU
  - AivKernel
  - AicpuKernel
  # PyTorch's symmetric memory
  - multimem_all_
  - multimem_one_shot_
  - multimem_broadcast
  - one_shot_all_reduce
  - two_shot_all_reduce
  # vLLM, SGLang and aiter
  - cross_device_reduce
  - reduce_scatter_cross_device
  - "quickreduce::"
  - all_reduce_one_shot
  - all_reduce_two_shot
  # TransformerEngine
  - userbuffers_
  - kuserbuffers_
  # flashinfer and TensorRT-LLM
  - allreduce_fusion_kernel
  - trtllm_allreduce
  - "trtllm_mnnvl_allreduce::"
  - "mixed_comm::"
  - moeAllToAllKernel
  - moeA2ADispatchKernel
  - moeA2ACombineKernel
  # Expert parallelism: DeepEP, HybridEP, pplx-kernels and mori
  - "deep_ep::"
  - "dpsk::ep::"
  - "hybrid_ep::"
  - "(anonymous namespace)::dispatchKernel"
  - "(anonymous namespace)::combineKernel"
  - EpDispatch
  - EpCombine

# Exceptions to the list above.
compute:
  - "reduce_fusion::rms_norm_kernel"
