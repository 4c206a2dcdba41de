rlinsight_module(parsers USES model io)
