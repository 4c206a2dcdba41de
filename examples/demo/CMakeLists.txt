add_subdirectory(simulator)

find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rlinsight-demo ${sources})
rlinsight_target_defaults(rlinsight-demo)
target_link_libraries(rlinsight-demo PRIVATE rlinsight_simulator rlinsight_io CLI11::CLI11 SQLite::SQLite3 ZLIB::ZLIB)
# CLI11 takes long to optimise and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
