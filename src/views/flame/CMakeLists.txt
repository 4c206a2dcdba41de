rlinsight_view(flame LINKS pugixml::pugixml)
