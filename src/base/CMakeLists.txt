rlinsight_module(base LINKS spdlog::spdlog Threads::Threads)
