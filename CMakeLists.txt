cmake_minimum_required(VERSION 3.22)
project(rlinsight VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Analyzer for the profiles of RL training runs")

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
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# A fused multiply-add rounds differently, and the outputs must not depend on the processor. Plain x86-64 has none.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR CMAKE_CXX_FLAGS MATCHES "(^| )-m")
  add_compile_options(-ffp-contract=off)
endif()

# g++ compiles faster if it first collects its garbage at 1 GiB, twice this size. The code it makes is the same.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(--param=ggc-min-heapsize=524288)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Headers.cmake)
include(cmake/Modules.cmake)
include(cmake/Embed.cmake)
include(cmake/Pages.cmake)

foreach(module base io draw trace)
  add_subdirectory(src/${module})
endforeach()
# The readers' inner loops are above. The rest compiles faster without -O3.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
foreach(module cluster config msprobe report views app mpi)
  add_subdirectory(src/${module})
endforeach()
add_subdirectory(examples/demo)

# A sanitized build is for tests alone, and cannot link the static launcher.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_subdirectory(src/package)
  include(cmake/Packages.cmake)
endif()

if(RLINSIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
