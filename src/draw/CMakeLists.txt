rlinsight_module(draw USES io LINKS PNG::PNG Freetype::Freetype)
