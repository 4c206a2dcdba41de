function(rlinsight_target_defaults target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    # g++ 12 reports these inside the standard library's own string code.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
    $<$<BOOL:${RLINSIGHT_WERROR}>:-Werror>)
endfunction()

# rlinsight_module(NAME [USES module...] [LINKS library...])
# Builds every source file below the current folder, except mains, as the library rlinsight_NAME.
function(rlinsight_module name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(rlinsight_${name} STATIC ${sources})
  rlinsight_target_defaults(rlinsight_${name})
  # With g++, making and loading them costs as much as it saves.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    rlinsight_precompiled_headers(rlinsight_${name})
  endif()
  list(TRANSFORM ARG_USES PREPEND rlinsight_)
  target_link_libraries(rlinsight_${name} PUBLIC ${ARG_USES} fmt::fmt PRIVATE ${ARG_LINKS})
endfunction()
