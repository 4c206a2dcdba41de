rlinsight_module(cluster USES io)
target_link_libraries(rlinsight_cluster PUBLIC Boost::headers)
target_compile_definitions(rlinsight_cluster PRIVATE RLINSIGHT_VERSION="${PROJECT_VERSION}")
