#pragma once

#include <string>

namespace rlinsight {

// Writes "~" for the home folder of each absolute path in the text, so that a report that is passed on names
// no user: "/home/ada/train.py(7): main" becomes "~/train.py(7): main". The paths are from other machines, so
// a home folder is known by its shape, and not by $HOME.
void shorten_home_folders(std::string& text);

}  // namespace rlinsight
