#include "rlinsight/model/flame.h"

#include "rlinsight/base/text.h"

namespace rlinsight {

std::string FlameFunction::short_label() const {
  return shortened(FlameFunction{name, file.substr(file.find_last_of("/\\") + 1)}.label(), 60);
}

}  // namespace rlinsight
