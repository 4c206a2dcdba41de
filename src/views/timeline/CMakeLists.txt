rlinsight_view(timeline LINKS nlohmann_json::nlohmann_json)
