rlinsight_module(analysis USES model)
