rlinsight_module(base LINKS spdlog::spdlog Threads::Threads icu_common)
