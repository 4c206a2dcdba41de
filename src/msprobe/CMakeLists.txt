rlinsight_module(msprobe USES io)
