// bin/rlinsight of the .tar.gz. It is linked statically, and starts the program with the loader and the
// libraries in lib/rlinsight, so that the age of the system's glibc does not matter. A program cannot do
// that itself, because the path of its loader must be absolute.
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

// With links resolved. Empty if it cannot be found.
std::string own_path() {
  // Some containers have no /proc.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns addresses as integers
  const auto* const as_started = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  std::vector<char> path(PATH_MAX);
  for (const char* candidate : {"/proc/self/exe", as_started}) {
    if (realpath(candidate, path.data()) != nullptr) return path.data();
  }
  return {};
}

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

int cannot_start(const std::string& file) {
  std::fprintf(stderr,
               "error: cannot start %s: %s. Keep the package's bin and lib folders together; to have "
               "rlinsight elsewhere, link to it with ln -s.\n",
               file.c_str(), std::strerror(errno));
  return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string folder = parent_of(parent_of(own_path())) + "/lib/rlinsight/";
  const std::string loader = folder + "rlinsight-ld";
  const std::string program = folder + "rlinsight";
  if (access(program.c_str(), R_OK) != 0) return cannot_start(program);

  // These name libraries that were built for the system's glibc.
  unsetenv("LD_PRELOAD");
  unsetenv("LD_AUDIT");

  // The option replaces LD_LIBRARY_PATH. The folder's own name would be split at each colon.
  std::vector<const char*> words = {loader.c_str(), "--library-path", "$ORIGIN", program.c_str()};
  for (int index = 1; index < argc; ++index) words.push_back(argv[index]);
  words.push_back(nullptr);
  execv(loader.c_str(), const_cast<char* const*>(words.data()));
  return cannot_start(loader);
}
