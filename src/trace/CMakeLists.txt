rlinsight_module(trace USES cluster)
