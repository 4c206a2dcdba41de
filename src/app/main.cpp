#include "rlinsight/app/command_line.h"

int main(int argc, char** argv) { return static_cast<int>(rlinsight::run_command_line(argc, argv)); }
