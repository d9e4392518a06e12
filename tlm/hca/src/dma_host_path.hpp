#pragma once

#include <weft/hca/detail/post_path.hpp>
#include <weft/hca/detail/receive_buffer.hpp>

#include "atomic_unit.hpp"
#include "host_path.hpp"

namespace weft {

/// Returns the bytes that one port has in flight at line rate while packets are being fetched from
/// the host and written to it.
Bytes bytes_in_host_path(const DmaConfig& dma, BitsPerSecond rate, const Framing& framing);

/// The host path of an adapter whose host side takes time. It has the doorbell and descriptor path.
/// For each port, it has send buffers that the DMA engine fills, and a receive buffer that the
/// engine empties. InstantHostPath documents the members that the two classes share.
class DmaHostPath {
 public:
  explicit DmaHostPath(Hca& hca);

  DmaEngine& engine() { return engine_; }
  void attach(DmaPort& port) { port_ = &port; }

  void post(const QueuePair& pair, WorkRequest work, Picoseconds now);
  void ring(const QueuePair& pair, std::vector<WorkRequest> requests, Picoseconds now);
  /// Returns when the host can see a completion that the adapter makes now.
  Picoseconds write_completion(const Completion& completion, Picoseconds now);

  /// Returns the lanes with a fetched packet. It first starts to fetch as many packets as fit.
  [[gnu::noinline]] LaneMask ready_lanes(OnlyPort id, Picoseconds now);
  [[gnu::noinline]] LaneMask ready_lanes(PortId id, Picoseconds now);
  HeadPacket head(Lane lane, PortId id) const {
    const Packet& packet = send_buffers_[place_of(lane, id)].packets.front().packet;
    return {packet.frame_bytes, &packet};
  }
  OutboundPacket take(Lane lane, PortId id, Picoseconds now);

  bool admit(const Packet& packet, PortId id);
  [[gnu::noinline]] void write(DmaWrite& write, QueuePair* pair, Picoseconds now);

  void execute(AtomicUnit::Order order);
  /// Called when a queue pair has closed.
  void on_close(QueuePairNumber number);

  [[gnu::noinline]] void advance(Picoseconds now);
  [[gnu::noinline]] void set_timer(Picoseconds now);
  void on_timer(Picoseconds now) { timer_.ring(now); }

  Bytes peak_receive_bytes() const;
  /// Returns how full a lane's receive buffer is at the fullest port, from 0 to 1.
  double receive_fill(Lane lane) const;
  /// Returns when the scheduled work ends. A memory behind the DmaPort may take any time, so the
  /// path counts as busy while such a transfer or an atomic is in progress.
  Picoseconds busy_until(Picoseconds now) const {
    return std::max(engine_.busy_until(),
                    port_transfers_ > 0 || (atomics_ && atomics_->is_busy()) ? now : 0);
  }

 private:
  friend struct Prefetcher<Hca>;

  struct SendBuffer {
    Fifo<OutboundPacket> packets;
    Bytes bytes = 0;
    std::int64_t taken = 0;  ///< the total number of packets that have left the buffer
  };

  struct PortBuffers {
    Bytes send_bytes;  ///< the size of each lane's send buffer
    LaneMask buffered_lanes;
    ReceiveBuffer receive;
  };

  std::size_t place_of(Lane lane, PortId id) const { return id * lanes_ + lane; }
  bool has_room(Lane lane, PortId id) const {
    return send_buffers_[place_of(lane, id)].bytes < ports_[id].send_bytes;
  }
  void append(Posting posting, Picoseconds now);
  template <class Id>
  void fetch_next(Lane lane, Id id, Picoseconds now);
  void fill_all(Picoseconds now);
  template <class Id>
  LaneMask fetched_lanes(Id id, Picoseconds now);
  [[gnu::noinline]] Picoseconds fetch_through_port(TxDescriptor& descriptor, SendBuffer& buffer,
                                                   Picoseconds earliest_ps);
  [[gnu::noinline]] void store_through_port(DmaWrite& write, std::size_t place);
  [[gnu::noinline]] void store_or_defer(DmaWrite& write);
  void finish_first_write(Picoseconds now);
  [[gnu::noinline]] AtomicUnit& atomics();
  [[gnu::noinline]] void advance_with_atomics(Picoseconds now);
  bool is_behind_atomics(const DmaWrite& write) const;
  void wake_at(Picoseconds time);

  Hca& hca_;
  DmaEngine engine_;
  PostPath posts_;
  std::size_t lanes_;
  std::vector<SendBuffer> send_buffers_;  ///< by port and lane
  std::vector<PortBuffers> ports_;
  PortId next_filled_ = 0;
  Fifo<DmaWrite> writes_;
  std::int64_t writes_done_ = 0;
  DmaPort* port_ = nullptr;
  std::int64_t port_transfers_ = 0;  ///< the DmaPort transfers in progress
  Timer timer_;
  std::unique_ptr<AtomicUnit> atomics_;  ///< null until the first atomic arrives
};

}  // namespace weft
