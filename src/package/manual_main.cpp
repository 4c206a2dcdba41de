// The build runs this to write the man page and the completion.
#include <iostream>

#include "manual.h"

int main(int argc, char** argv) {
  const std::string_view what = argc == 2 ? argv[1] : "";
  std::string help;
  if ((what != "man" && what != "completion") || !std::getline(std::cin, help, '\0')) {
    std::cerr << "Usage: rlinsight --help | rlinsight-manual man|completion\n";
    return 2;
  }
  std::cout << (what == "man" ? rlinsight::manual::man_page(help) : rlinsight::manual::bash_completion(help));
  return std::cout.flush() ? 0 : 1;
}
