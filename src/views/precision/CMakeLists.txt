rlinsight_view(precision USES msprobe)
