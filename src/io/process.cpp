#include "rlinsight/io/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "rlinsight/base/error.h"
#include "staging.h"

namespace rlinsight {
namespace {

struct EndingSignal {
  int number;
  std::string_view name;
};
// Schedulers warn of a time limit with the last three.
constexpr std::array<EndingSignal, 7> kEndingSignals{{{SIGINT, "Ctrl-C (SIGINT)"},
                                                      {SIGTERM, "SIGTERM"},
                                                      {SIGHUP, "SIGHUP"},
                                                      {SIGQUIT, "SIGQUIT"},
                                                      {SIGXCPU, "SIGXCPU"},
                                                      {SIGUSR1, "SIGUSR1"},
                                                      {SIGUSR2, "SIGUSR2"}}};

void print_signal_message(int signal, bool any_committed) {
  // Leaves the progress bar's line.
  if (::isatty(STDERR_FILENO) != 0) staging::write_all(STDERR_FILENO, "\n");
  const std::array<std::string_view, 3> parts{
      "error: stopped by ", std::ranges::find(kEndingSignals, signal, &EndingSignal::number)->name,
      any_committed ? ", after the outputs were written.\n" : ". No output was written or changed.\n"};
  // One write, so that the lines of several processes do not mix.
  std::array<char, 128> line{};
  std::size_t length = 0;
  for (const std::string_view part : parts) length += part.copy(line.data() + length, line.size() - length);
  staging::write_all(STDERR_FILENO, {line.data(), length});
}

template <SignalMessage Message>
void end_on_signal(int signal) {
  const bool any_committed = staging::remove_everything();

  // A second Ctrl-C must work even if nobody reads the message.
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, signal);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);

  if (Message == SignalMessage::Printed) print_signal_message(signal, any_committed);
  static_cast<void>(std::raise(signal));
  ::_exit(128 + signal);  // as PID 1 of a container, the process ignores the raised signal
}

}  // namespace

void fill_closed_standard_streams() {
  // Each new descriptor takes the lowest free number.
  int file = 0;
  while (file >= 0 && file <= STDERR_FILENO) file = ::open("/dev/null", O_RDWR);
  if (file >= 0) ::close(file);
}

void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void write_standard_output(std::string_view text) {
  const int failure = staging::write_all(STDOUT_FILENO, text);
  if (failure == 0 || failure == EPIPE || failure == EBADF) return;
  throw Error(fmt::format("cannot write to standard output: {}. Send it to a file on a disk with free space.",
                          std::generic_category().message(failure)));
}

void end_cleanly_on_signals(SignalMessage message) {
  staging::prepare_for_signals();
  struct sigaction ending{};
  ending.sa_handler = message == SignalMessage::Printed ? end_on_signal<SignalMessage::Printed>
                                                        : end_on_signal<SignalMessage::Silent>;
  sigemptyset(&ending.sa_mask);
  for (const EndingSignal signal : kEndingSignals) sigaddset(&ending.sa_mask, signal.number);
  for (const EndingSignal signal : kEndingSignals) {
    struct sigaction current{};
    if (::sigaction(signal.number, nullptr, &current) == 0 && current.sa_handler != SIG_IGN)
      ::sigaction(signal.number, &ending, nullptr);
  }
}

}  // namespace rlinsight
