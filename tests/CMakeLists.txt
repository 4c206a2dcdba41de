find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One test program per module, from its folder of unit/.
file(GLOB folders CONFIGURE_DEPENDS unit/* unit/views/*)
foreach(folder ${folders})
  get_filename_component(module ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${module}_tests ${sources})
  rlinsight_target_defaults(${module}_tests)
  target_include_directories(${module}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${module}_tests PRIVATE RLINSIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test code would cost more time than it saves.
  target_compile_options(${module}_tests PRIVATE -O0)
  rlinsight_precompiled_headers(${module}_tests TEST)
  target_link_libraries(${module}_tests PRIVATE rlinsight_${module} GTest::gmock_main rapidcheck
    nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB PNG::PNG)
  set_target_properties(${module}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${module}_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

# The grammar is tested on the program's real keys.
target_link_libraries(config_tests PRIVATE rlinsight_app)

target_link_libraries(timeline_tests PRIVATE rlinsight_simulator)
# It copies millions of events.
set_source_files_properties(unit/views/timeline/simulated_trace.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

# For bench/replay.mjs.
add_executable(root_memory EXCLUDE_FROM_ALL bench/root_memory.cpp unit/views/timeline/simulated_trace.cpp)
rlinsight_target_defaults(root_memory)
target_include_directories(root_memory PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(root_memory PRIVATE rlinsight_timeline rlinsight_simulator)
set_target_properties(root_memory PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(fuzz)
