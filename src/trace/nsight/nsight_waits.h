#pragma once

#include "../wait_recorder.h"
#include "nsight_table.h"

namespace rlinsight {

// CUPTI's records of waits and of events. The second are there only with --cuda-event-trace=true.
class NsightWaits {
 public:
  explicit NsightWaits(WaitRecorder& waits) : waits_(waits) {}

  void add_tables(std::vector<NsightTable>& tables);
  void finish();

 private:
  // A program records one event again and again. Newer exports number each recording.
  struct EventUse {
    std::int64_t process = 0;
    std::int64_t event = 0;
    std::optional<std::int64_t> recording;
    std::int64_t link = 0;
  };

  std::optional<EventUse> add(Row row);

  WaitRecorder& waits_;
  std::vector<EventUse> recorded_;
  std::vector<EventUse> awaited_;
};

}  // namespace rlinsight
