rlinsight_view(memory)
