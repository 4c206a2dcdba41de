rlinsight_view(heatmap USES msprobe LINKS Eigen3::Eigen)
