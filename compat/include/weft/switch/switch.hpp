#pragma once

#include <weft/base/number_format.hpp>
#include <weft/base/released.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/ingress_buffer.hpp>
#include <weft/switch/reduction_engine.hpp>

namespace weft {

class Switch;

template <>
struct ReleasedMembers<Switch> {
  void account_for(std::int64_t packets, Cells cells);
  const Crossbar* crossbar() const;
  const ReductionEngine* engine() const;
  ReductionEngine& make_engine();
  const IngressBuffer* ingress_buffer() const;
  Bytes buffer_bytes() const;
  Bytes queue_bytes(PortId egress, Lane lane) const;
  Bytes peak_buffer_bytes() const;
  Bytes peak_headroom_bytes() const;
  bool has_freed_all_cells() const;
  std::vector<PortId> outputs_holding(PortId ingress) const;
  std::optional<PortId> output_blamed_by(PortId ingress) const;
  std::int64_t detours() const;
  std::int64_t steps_taken() const;
};

}  // namespace weft

#include_next <weft/switch/switch.hpp>

namespace weft {

inline void ReleasedMembers<Switch>::account_for(std::int64_t packets, Cells cells) {
  static_cast<Switch&>(*this).note_packet_gone(static_cast<Switch&>(*this).packets_held() -
                                               packets);
  TrafficManager& manager = *static_cast<Switch&>(*this).manager_;
  manager.cells_held_ = cells;
  manager.peak_cells_ = std::max(manager.peak_cells_, cells);
}

inline const Crossbar* ReleasedMembers<Switch>::crossbar() const {
  const CrossbarManager* manager = static_cast<const Switch&>(*this).crossbar_manager_;
  return manager != nullptr ? &manager->crossbar() : nullptr;
}

inline const ReductionEngine* ReleasedMembers<Switch>::engine() const {
  return static_cast<const Switch&>(*this).agent_port_
             ? &const_cast<ReleasedMembers&>(*this).make_engine()
             : nullptr;
}

inline ReductionEngine& ReleasedMembers<Switch>::make_engine() {
  return dynamic_cast<ReductionEngine&>(static_cast<Switch&>(*this).agent());
}

inline const IngressBuffer* ReleasedMembers<Switch>::ingress_buffer() const {
  return static_cast<const Switch&>(*this).manager_->mmu();
}

inline Bytes ReleasedMembers<Switch>::buffer_bytes() const {
  return static_cast<const Switch&>(*this).buffer_snapshot().held_bytes;
}

inline Bytes ReleasedMembers<Switch>::queue_bytes(PortId egress, Lane lane) const {
  return static_cast<const Switch&>(*this).manager_->queue_bytes(egress, lane);
}

inline Bytes ReleasedMembers<Switch>::peak_buffer_bytes() const {
  return static_cast<const Switch&>(*this).manager_->peak_cells_ *
         static_cast<const Switch&>(*this).config().buffer.cell_bytes;
}

inline Bytes ReleasedMembers<Switch>::peak_headroom_bytes() const {
  return ingress_buffer() != nullptr
             ? ingress_buffer()->peak_headroom() *
                   static_cast<const Switch&>(*this).config().buffer.cell_bytes
             : 0;
}

inline bool ReleasedMembers<Switch>::has_freed_all_cells() const {
  Measurements unused;
  return static_cast<const Switch&>(*this).snapshot({unused, 0}).leaks.empty();
}

inline std::vector<PortId> ReleasedMembers<Switch>::outputs_holding(PortId ingress) const {
  Measurements unused;
  return static_cast<const Switch&>(*this).snapshot({unused, 0}).ports[ingress].awaited_outputs;
}

inline std::optional<PortId> ReleasedMembers<Switch>::output_blamed_by(PortId ingress) const {
  Measurements unused;
  return static_cast<const Switch&>(*this).snapshot({unused, 0}).ports[ingress].blamed_output;
}

inline std::int64_t ReleasedMembers<Switch>::detours() const {
  return static_cast<const Switch&>(*this).detours_;
}

inline std::int64_t ReleasedMembers<Switch>::steps_taken() const {
  return static_cast<const Switch&>(*this).steps_;
}

template <class Pointer>
Picoseconds least_flight_ps(const std::vector<Pointer>& switches) {
  Picoseconds least_ps = kSecond;
  for (const Pointer& device : switches) {
    for (PortId id = 0; id < device->port_count(); ++id)
      least_ps = std::min({least_ps, device->port(id).config().latency_in_ps(),
                           device->port(id).config().latency_out_ps()});
  }
  return least_ps;
}

}  // namespace weft
