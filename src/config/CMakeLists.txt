rlinsight_module(config USES base io model LINKS yaml-cpp)

# configs/NAME.yaml becomes embedded::NAME_yaml().
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
foreach(file ${files})
  get_filename_component(name ${file} NAME_WE)
  rlinsight_embed(rlinsight_config ${name}_yaml ${file})
endforeach()
