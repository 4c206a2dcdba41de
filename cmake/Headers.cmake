# rlinsight_precompiled_headers(TARGET [TEST])
# Lets TARGET start from the libraries' headers, parsed once for all targets that have its flags. TEST adds the test
# libraries' and is for targets at -O0. Plain builds go without, so that they still notice a missing #include.
function(rlinsight_precompiled_headers target)
  if(NOT CMAKE_UNITY_BUILD OR CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()
  string(MAKE_C_IDENTIFIER "headers ${ARGN} ${CMAKE_CXX_FLAGS_RELEASE}" owner)
  if(NOT TARGET ${owner})
    file(CONFIGURE OUTPUT ${owner}.cpp CONTENT "")
    add_library(${owner} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${owner}.cpp)
    target_link_libraries(${owner} PRIVATE fmt::fmt)
    target_precompile_headers(${owner} PRIVATE <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <deque>
      <filesystem> <functional> <future> <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <string>
      <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
    if(ARGN STREQUAL "TEST")
      target_compile_options(${owner} PRIVATE -O0)
      target_link_libraries(${owner} PRIVATE GTest::gmock)
      target_precompile_headers(${owner} PRIVATE <fstream> <random> <gmock/gmock.h>)
    endif()
  endif()
  target_precompile_headers(${target} REUSE_FROM ${owner})
endfunction()
