rlinsight_module(cluster USES model io)
target_compile_definitions(rlinsight_cluster PRIVATE RLINSIGHT_VERSION="${PROJECT_VERSION}")
