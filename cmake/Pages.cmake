find_program(ESBUILD esbuild REQUIRED)

# rlinsight_pages(TARGET NAME FOLDER)
# Bundles each main.ts below FOLDER, and embeds it in TARGET. FOLDER/main.ts becomes embedded::NAME_script() and
# embedded::NAME_style(); FOLDER/rank/main.ts becomes embedded::NAME_rank_script() and embedded::NAME_rank_style().
function(rlinsight_pages target name folder)
  set(shared ${PROJECT_SOURCE_DIR}/src/report/web)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.ts ${folder}/*.css ${shared}/*.ts ${shared}/*.css)
  file(GLOB_RECURSE entries CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/main.ts)
  foreach(entry ${entries})
    string(REGEX REPLACE "/main\\.ts$" "" page ${name}/${entry})
    string(REPLACE / _ page ${page})
    set(bundle ${CMAKE_CURRENT_BINARY_DIR}/${page})
    add_custom_command(OUTPUT ${bundle}.js ${bundle}.css
      COMMAND ${ESBUILD} ${entry} --bundle --minify --target=es2022 --log-level=warning --outfile=${bundle}.js
      WORKING_DIRECTORY ${folder}
      DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/src/tsconfig.json
      COMMENT "Bundling the ${page} page"
      VERBATIM)
    rlinsight_embed(${target} ${page}_script ${bundle}.js)
    rlinsight_embed(${target} ${page}_style ${bundle}.css)
  endforeach()
endfunction()
