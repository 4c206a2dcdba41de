rlinsight_module(model USES base)
