# Each folder with a main.ts is one view's page. It is bundled into VIEW.js and VIEW.css for embedding.
find_program(ESBUILD esbuild REQUIRED)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */main.ts)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.ts *.css)

foreach(entry ${entries})
  get_filename_component(view ${entry} DIRECTORY)
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/${view})
  add_custom_command(OUTPUT ${bundle}.js ${bundle}.css
    COMMAND ${ESBUILD} ${entry} --bundle --minify --target=es2022 --log-level=warning --outfile=${bundle}.js
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${sources} tsconfig.json
    COMMENT "Bundling the ${view} page"
    VERBATIM)
  list(APPEND views ${view})
  list(APPEND bundles ${bundle}.js ${bundle}.css)
endforeach()

add_custom_target(rlinsight_web DEPENDS ${bundles})
set(RLINSIGHT_WEB_VIEWS ${views} PARENT_SCOPE)
