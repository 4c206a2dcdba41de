rlinsight_module(analysis USES model LINKS nlohmann_json::nlohmann_json)
