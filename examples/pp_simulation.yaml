# Every schedule that rlinsight can simulate, on 4 ranks with 16 micro-batches:
#
#   rlinsight input.path=examples/pp_simulation.yaml
#
# The times are made up. They are milliseconds for one micro-batch on one rank, and a rank's chunks share them.
fwd_time: 40
bwd_time: 44    # the input gradient only
wgrad_time: 36
comm_time: 1    # from one rank to the next; 0 if left out

schedulers:
  - &sizes {class: gpipe, pp_size: 4, micro_batches: 16}
  - {<<: *sizes, class: 1f1b}
  - {<<: *sizes, class: interleaved-1f1b, vpp_size: 2}
  - {<<: *sizes, class: zb-h1}
  - {<<: *sizes, class: zb-h2}
  - {<<: *sizes, class: zb-v}
  - {<<: *sizes, class: v-half}
  - {<<: *sizes, class: v-min}
  - {<<: *sizes, class: dualpipe-v}
  - {<<: *sizes, class: zb-search, name: zb-search-mem6, max_mem: 6}

  # Stages that differ: a row for each rank, and in it an item for each chunk.
  - <<: *sizes
    name: 1f1b-heavy-head
    class: 1f1b
    chunk_time_ms:
      - [{fwd: 38, bwd: 42, wgrad: 34}]
      - [{fwd: 38, bwd: 42, wgrad: 34}]
      - [{fwd: 38, bwd: 42, wgrad: 34}]
      - [{fwd: 46, bwd: 50, wgrad: 42}]
