#pragma once

#include <cstdint>
#include <string_view>

// The process's standard streams and files, and how it ends.
namespace rlinsight {

// Puts /dev/null in the place of each closed standard stream. An output file would otherwise get its number,
// and the log with it.
void fill_closed_standard_streams();

// Raises the soft limit on open files to the hard one. Each of hundreds of threads can hold several.
void allow_many_open_files();

// Writes to standard output. A reader that has left, as `head` does, is no failure. Throws Error.
void write_standard_output(std::string_view text);

enum class SignalMessage : std::uint8_t { Printed, Silent };

// From now on Ctrl-C and the signals of batch schedulers remove every scratch folder and every output that is
// not committed, and end the process, in whichever thread they arrive. A signal that is ignored, as under
// nohup, stays so.
void end_cleanly_on_signals(SignalMessage message = SignalMessage::Printed);

}  // namespace rlinsight
