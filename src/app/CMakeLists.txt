rlinsight_module(app USES ${RLINSIGHT_VIEWS})
target_include_directories(rlinsight_app PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(rlinsight_app PRIVATE RLINSIGHT_VERSION="${PROJECT_VERSION}")

add_executable(rlinsight main.cpp)
rlinsight_target_defaults(rlinsight)
target_link_libraries(rlinsight PRIVATE rlinsight_app)
install(TARGETS rlinsight)
