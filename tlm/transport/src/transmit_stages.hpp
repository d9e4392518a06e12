#pragma once

#include <weft/transport/endpoint.hpp>

namespace weft {

/// Records in a request's timeline the stages that end when one of its packets starts on the wire.
inline void end_transmit_stages(Timeline& timeline, const PacketHeaders& packet,
                                const TxTimes& times) {
  if (packet.starts_message) {
    timeline.end(Stage::kSchedule, times.scheduled_ps);
    timeline.end(Stage::kDmaRead, times.fetched_ps);
  }
  if (packet.ends_message) timeline.end(Stage::kSend, times.tail_ps);
}

}  // namespace weft
