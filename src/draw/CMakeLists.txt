rlinsight_module(draw USES io LINKS PNG::PNG ZLIB::ZLIB Freetype::Freetype)

# Fonts go into the binary, because compute nodes often have none.
set(font_search PATHS /usr/share/fonts /usr/local/share/fonts NO_DEFAULT_PATH
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts truetype/droid google-droid-sans-fonts truetype TTF)
find_file(RLINSIGHT_FONT DejaVuSans.ttf ${font_search})
find_file(RLINSIGHT_BOLD_FONT DejaVuSans-Bold.ttf ${font_search})
find_file(RLINSIGHT_CJK_FONT DroidSansFallbackFull.ttf ${font_search})
if(NOT RLINSIGHT_FONT OR NOT RLINSIGHT_BOLD_FONT)
  message(FATAL_ERROR "DejaVu Sans is missing. Install fonts-dejavu-core, or set RLINSIGHT_FONT and "
    "RLINSIGHT_BOLD_FONT to TrueType files.")
endif()
rlinsight_embed(rlinsight_draw regular_font ${RLINSIGHT_FONT})
rlinsight_embed(rlinsight_draw bold_font ${RLINSIGHT_BOLD_FONT})

if(RLINSIGHT_CJK_FONT)
  rlinsight_embed(rlinsight_draw cjk_font ${RLINSIGHT_CJK_FONT})
  target_compile_definitions(rlinsight_draw PUBLIC RLINSIGHT_HAS_CJK_FONT)
else()
  message(STATUS "Without fonts-droid-fallback, pictures show Chinese and Japanese text as escapes")
endif()

rlinsight_embed(rlinsight_draw colormap_table ${CMAKE_CURRENT_SOURCE_DIR}/colormaps.txt)
