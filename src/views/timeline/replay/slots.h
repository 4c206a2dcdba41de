#pragma once

#include "flow.h"

namespace rlinsight::replay {

// Sets the slots of its nodes and the outlets of its sections. It must have all its editions.
void assign_slots(Flow& flow);

}  // namespace rlinsight::replay
