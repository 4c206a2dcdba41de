rlinsight_module(analysis USES model LINKS Eigen3::Eigen nlohmann_json::nlohmann_json)
