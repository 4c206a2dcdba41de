rlinsight_module(parsers USES model io LINKS pugixml::pugixml)
