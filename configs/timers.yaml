# What the timers and metrics of each RL framework mean. To add your own, write a file of the same shape with only
# what is new, and pass it as log.parser.timer_table=FILE.
#
#   prefixes, suffix: a key that has them is a timer, in seconds. Its name is the key without the prefix.
#   total:            the timer of the whole step, if there is one.
#   not_timers:       patterns of names that only look like timers.
#   measures:         the keys of the other figures. The first that is logged counts, and a*b is a product.
#   timers:           for each name,
#     stage:      its name across frameworks, as in stages.yaml. The default is the timer's own name.
#     inside:     the timer that holds it. Only the outer one counts in sums.
#     counts_as:  stage (the default); group, which is divided into the timers inside it; validation; checkpoint;
#                 outside, for other work between steps; or beside, for work that overlaps the step.
#     tokens:     what its time grows with: all (the default), response or none.
#     waits:      true if the trainer only waits in it, for a rollout that runs beside the training.
#     functions:  the functions in a traceback that mean this timer.
#     profile:    the role whose profiler covers it, as verl's overrides spell it.
#     if_large:   marks a timer that should take little time, and says what to try if it does not.
#     large_pct:  the share of a step from which it is large. The default is 10.
#
# Whether validation and checkpoints lie inside the total differs between versions, so each log's own sums decide.
# A timer that is not listed is a stage if it fits into the total.
verl:
  prefixes: [timing_s/, timing_s/timing_s/, timing(s)/, timing/]
  total: step
  not_timers: [agent_loop/*, generation_timing/*, "*/min", "*/max", "*/mean"]
  timers:
    gen:
      stage: rollout_generate
      tokens: response
      functions: [generate_sequences]
      profile: actor_rollout_ref.rollout
    wait_prev_gen: {stage: rollout_generate, tokens: response, waits: true, profile: actor_rollout_ref.rollout}
    generate_async: {stage: rollout_generate, tokens: response, counts_as: beside}
    generate_sequences: {inside: gen, tokens: response}
    reshard: {inside: gen, tokens: none}
    gen_max: {tokens: response, profile: actor_rollout_ref.rollout}
    reward:
      functions: [compute_reward, compute_rm_score]
      large_pct: 25
      if_large: Unless a reward model does this work, score the responses in parallel, or while others are generated.
    old_log_prob:
      stage: actor_compute_log_prob
      functions: [_compute_old_log_prob, compute_log_prob]
      profile: actor_rollout_ref.actor
    ref:
      stage: ref_compute_log_prob
      functions: [_compute_ref_log_prob, compute_ref_log_prob]
      profile: actor_rollout_ref.ref
    values: {stage: compute_values, functions: [_compute_values, compute_values], profile: critic}
    adv:
      functions: [compute_advantage]
      if_large: >-
        With launch_reward_fn_async, verl waits for the reward inside this timer, so time the reward function first.
        Otherwise sample the driver with py-spy.
    update_critic: {stage: critic_update, functions: [_update_critic, update_critic], profile: critic}
    update_actor: {stage: actor_update, functions: [_update_actor, update_actor], profile: actor_rollout_ref.actor}
    sync_rollout_weights: &weights
      stage: update_weights
      tokens: none
      large_pct: 20
      if_large: Check how the weights travel. A collective is much faster than a disk or the host's memory.
    update_weights: {<<: *weights, inside: sync_rollout_weights, functions: [update_weights]}
    param_sync: *weights
    switch_wait: {waits: true, tokens: response}
    switch_to_rollout: {tokens: none}
    switch_to_trainer: {tokens: none}
    dump_rollout_generations:
      if_large: Put trainer.rollout_data_dir on a faster disk, or unset it.
    testing: {counts_as: validation, functions: [_validate]}
    save_checkpoint: {counts_as: checkpoint, functions: [_save_checkpoint, save_checkpoint]}
    start_profile: {counts_as: outside}
    stop_profile: {counts_as: outside}
  measures:
    tokens: [perf/total_num_tokens]
    response_length: [response_length/mean]
    longest_response: [response_length/max]
    prompt_length: [prompt_length/mean]
    clipped_share: [response_length/clip_ratio]
    generation_batches: [train/num_gen_batches]
    throughput: [perf/throughput]
    mfu: [perf/mfu/actor, mfu/actor]
    device_memory: [perf/max_memory_allocated_gb, actor/perf/max_memory_allocated_gb]
    host_memory: [perf/cpu_memory_used_gb, actor/perf/cpu_memory_used_gb]
    mean_request: [timing_s/agent_loop/generate_sequences/mean]
    slowest_request: [timing_s/agent_loop/slowest/generate_sequences]
    mean_tools: [timing_s/agent_loop/tool_calls/mean]
    slowest_tools: [timing_s/agent_loop/slowest/tool_calls]
    trainer_idle: [fully_async/trainer/idle_ratio]
    rollout_idle: [fully_async/rollouter/idle_ratio]

# And miles.
slime:
  prefixes: [perf/]
  suffix: _time
  total: step_time
  not_timers: ["*non_generation*"]
  timers:
    train_wait_time: {counts_as: group, stage: rollout_generate, tokens: response, waits: true}
    rollout_time: {inside: train_wait_time, stage: rollout_generate, tokens: response, functions: [generate_rollout]}
    data_preprocess_time: {inside: train_wait_time}
    train_time: {counts_as: group}
    ref_log_probs_time: {inside: train_time, stage: ref_compute_log_prob}
    teacher_log_probs_time: {inside: train_time}
    log_probs_time: {inside: train_time, stage: actor_compute_log_prob}
    actor_train_time: {inside: train_time, stage: actor_update, functions: [train_one_step]}
    critic_train_time: {inside: train_time, stage: critic_update}
    update_weights_time: {<<: *weights, inside: train_wait_time, functions: [update_weights]}
    update_weights_implementation_time: {inside: update_weights_time, tokens: none}
    finalize_and_resume_engines_time: {inside: update_weights_time, tokens: none}
    sleep_time: {inside: train_wait_time, tokens: none}
    wake_up_time: {inside: train_wait_time, tokens: none}
    ref_model_update_time: {inside: train_wait_time, tokens: none}
    save_model_time: {counts_as: checkpoint, functions: [save_model]}
  measures:
    tokens: [perf/actor_train_tok_per_s*perf/actor_train_time]
    response_length: [rollout/response_len/mean, rollout/response_lengths]
    longest_response: [rollout/response_len/max]
    sequence_length: [rollout/total_lengths]
    clipped_share: [rollout/truncated_ratio, rollout/truncated]
    mfu: [perf/actor_train_mfu]
    tflops: [perf/actor_train_tflops]

AReaL:
  prefixes: [timeperf/]
  timers:
    rollout: {stage: rollout_generate, tokens: response, waits: true, functions: [prepare_batch, rollout_batch]}
    critic_values: {stage: compute_values}
    ref_logp: {stage: ref_compute_log_prob}
    recompute_logp: {stage: actor_compute_log_prob}
    compute_advantage:
      functions: [compute_advantages]
      if_large: Profile it. It is only arithmetic on the rewards, but also absorbs device work that was still queued.
    critic_train_step: {stage: critic_update}
    train_step: {stage: actor_update, functions: [ppo_update]}
    update_weights: {<<: *weights, functions: [update_weights]}
    eval: {counts_as: validation}
    save: {counts_as: checkpoint}
    checkpoint_for_recover: {counts_as: checkpoint}
  measures:
    tokens: [ppo_actor/n_tokens, grpo_actor/n_tokens]
    response_tokens: [ppo_actor/n_valid_tokens, grpo_actor/n_valid_tokens]
    sequence_length: [ppo_actor/seq_len/avg, grpo_actor/seq_len/avg]
    prompt_length: [ppo_actor/prompt_len/avg, grpo_actor/prompt_len/avg]

NeMo-RL:
  prefixes: [timing/train/, timing/]
  total: total_step_time
  not_timers: [validation/*, setup/*, rollout/*, init/*, "*per_sec*"]
  timers:
    data_processing:
    overlong_filter: {inside: data_processing}
    mask_sample_filter: {inside: data_processing}
    prepare_for_generation: *weights
    prepare_for_generation/total: *weights
    prepare_for_generation/transfer_and_update_weights: {inside: prepare_for_generation/total, tokens: none}
    generation: {stage: rollout_generate, tokens: response}
    exposed_generation: {stage: rollout_generate, tokens: response, waits: true}
    idle/buffer_starvation: {inside: exposed_generation}
    idle/refit_bubble: {counts_as: beside}
    reward_calculation:
    logprob_inference_prep: {tokens: none}
    policy_and_reference_logprobs:
    advantage_calculation:
    training_prep: {tokens: none}
    policy_training: {stage: actor_update}
    weight_sync: *weights
    checkpointing: {counts_as: checkpoint}
    validation/total_validation_time: {counts_as: validation, functions: [validate]}
    idle/validation: {counts_as: validation, inside: validation/total_validation_time}
  measures:
    tokens: [train/total_num_tokens]
    response_length: [train/mean_gen_tokens_per_sample]
    longest_response: [train/max_gen_tokens_per_sample]
    prompt_length: [train/mean_prompt_length]
    sequence_length: [train/mean_total_tokens_per_sample]
    clipped_share: [train/truncation_rate]
    throughput: [performance/tokens_per_sec_per_gpu]
    mfu: [performance/train_fp_utilization]
    tflops: [performance/train_flops_per_gpu]

SkyRL:
  prefixes: [timing/]
  total: step
  timers:
    generate: {stage: rollout_generate, tokens: response}
    wait_for_generation_buffer: {stage: rollout_generate, tokens: response, waits: true}
    postprocess_generator_output:
    convert_to_training_input:
    run_training: {counts_as: group}
    fwd_logprobs_values_reward: {inside: run_training, functions: [fwd_logprobs_values_reward]}
    apply_reward_kl_penalty: {inside: run_training}
    compute_advantages_and_returns: {inside: run_training}
    train_critic_and_policy: {inside: run_training, counts_as: group, functions: [train_critic_and_policy]}
    critic_train: {inside: train_critic_and_policy, stage: critic_update}
    policy_train: {inside: train_critic_and_policy, stage: actor_update}
    sync_weights: *weights
    update_ref_with_policy: {tokens: none}
    eval: {counts_as: validation}
    save_checkpoints: {counts_as: checkpoint}
    cleanup_old_checkpoints: {inside: save_checkpoints, counts_as: checkpoint}
    save_hf_model: {counts_as: checkpoint}
  measures:
    response_tokens: [generate/avg_num_tokens*generate/batch_num_seq]
    response_length: [generate/avg_num_tokens]
    longest_response: [generate/max_num_tokens]
    throughput: [trainer/tokens_per_second_per_gpu]

OpenRLHF:
  prefixes: [timing/, train/timing/]
  total: step_total
  timers:
    generation: {stage: rollout_generate, tokens: response, functions: [generate_samples]}
    make_experience: {functions: [make_experience_batch]}
    ppo_train: {stage: actor_update, functions: [ppo_train]}
    broadcast: {<<: *weights, functions: [broadcast_to_vllm]}
  measures:
    response_length: [response_length, train/response_length, rollout/response_length_mean, train/rollout/response_length_mean]
    sequence_length: [total_length, train/total_length]
    clipped_share: [response_clip_ratio, train/response_clip_ratio]

# Its step_total is no total here, because the RLVR pipeline logs it one step late.
ROLL:
  prefixes: [time/]
  not_timers: ["*/*"]
  timers:
    step_total: {counts_as: beside}
    step_stop_server: {tokens: none}
    step_model_update: *weights
    step_generate: {stage: rollout_generate, tokens: response}
    step_rollout: {stage: rollout_generate, tokens: response}
    get_batch_cost_train: {inside: step_rollout}
    ref_log_probs_values: {stage: ref_compute_log_prob}
    step_ref_log_probs_values_reward: {stage: ref_compute_log_prob}
    old_log_probs: {stage: actor_compute_log_prob}
    step_old_log_probs_values: {stage: actor_compute_log_prob}
    step_train: {stage: actor_update}
    val_step: {counts_as: validation}
    step_val: {counts_as: beside}
    get_batch_cost_val: {counts_as: beside}
  measures:
    response_length: [token/response_length/mean, tokens/response_length/mean]
    longest_response: [token/response_length/max, tokens/response_length/max]
    prompt_length: [token/prompt_length/mean, tokens/prompt_length/mean]
    throughput: [system/tps_gpu]
