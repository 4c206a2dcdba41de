cmake_minimum_required(VERSION 3.22)
project(rlinsight VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(RLINSIGHT_TESTS "Build the tests" OFF)
option(RLINSIGHT_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
include(cmake/Embed.cmake)

foreach(module base io model cluster config parsers analysis draw web visualizers app mpi)
  add_subdirectory(src/${module})
endforeach()
add_subdirectory(examples/demo)

if(RLINSIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
