rlinsight_view(log LINKS nlohmann_json::nlohmann_json Eigen3::Eigen Boost::headers)
rlinsight_embed(rlinsight_log timers_yaml ${PROJECT_SOURCE_DIR}/configs/timers.yaml)
