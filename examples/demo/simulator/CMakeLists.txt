rlinsight_module(simulator USES base)
target_include_directories(rlinsight_simulator INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
