# The stage names that rlinsight knows. To add your own, write a file of the same shape and pass it as
# timeline.parser.stage_table=FILE.
#
#   names:        other spellings. An annotation with one of them, or with the stage's own name, is a span.
#   driver_names: timers of verl's driver. They are too common to turn an annotation into a span, so they
#                 only name the stage of a span that exists anyway.
#
# The order here chooses the colours.
rollout_generate:
  names: [generate_sequences]
  driver_names: [gen, generate_async]
actor_compute_log_prob:
  names: [compute_log_prob]
  driver_names: [old_log_prob]
ref_compute_log_prob:
  names: [compute_ref_log_prob]
  driver_names: [ref]
actor_update:
  names: [update_actor]
compute_values:
  names: [critic_compute_values]
  driver_names: [values]
critic_update:
  names: [update_critic]
compute_rm_score:
train_batch:
forward_backward:
