#include <weft/wire/rdma_fields.hpp>

namespace weft {

/// Codes 1 to 31 stand for 10, 20, 30, 40, 60, 80, 120 us and so on, and 0 for 655.36 ms.
void set_rnr_timer(PacketHeaders& packet, Picoseconds delay_ps) {
  const auto time_of = [](unsigned code) -> Picoseconds {
    const std::int64_t microseconds = code == 1 ? 10 : (code % 2 == 0 ? 10 : 15) << code / 2;
    return microseconds * kMicrosecond;
  };
  unsigned code = 1;
  while (code < 32 && time_of(code) < delay_ps) ++code;
  packet.transport_bits = code & 0x1F;
}

}  // namespace weft
