rlinsight_module(config USES io LINKS yaml-cpp)
rlinsight_embed(rlinsight_config stages_yaml ${PROJECT_SOURCE_DIR}/configs/stages.yaml)
rlinsight_embed(rlinsight_config kernels_yaml ${PROJECT_SOURCE_DIR}/configs/kernels.yaml)
