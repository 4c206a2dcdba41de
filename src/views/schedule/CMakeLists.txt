rlinsight_view(schedule)
