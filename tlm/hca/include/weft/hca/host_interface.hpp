#pragma once

#include <functional>
#include <memory>
#include <queue>
#include <vector>

#include <systemc>
#include <tlm>

#include <weft/hca/any_width_sockets.hpp>
#include <weft/hca/hca.hpp>

namespace weft {

/// The host side of an adapter, as two TLM-2.0 base-protocol sockets. Each socket binds to a socket
/// of any width, or may be left unbound.
///
/// `dma` reads and writes payload with non-blocking transport. It makes one transaction for each
/// PCIe read request and for each posted write. The number of tags limits the outstanding reads,
/// and no transaction crosses a 4 KiB boundary. The target's delays add to those of the PCIe link.
/// Use a BlockingAdapter for a target that has only `b_transport`.
///
/// An error response raises the SystemC report `weft/dma`. If you let the simulation continue, the
/// request completes with an access error.
///
/// `doorbell` accepts 8-byte writes to address 0. The data is a queue pair's number followed by a
/// count of requests, each as 32 bits in the host's byte order.
class HostInterface : public sc_core::sc_module,
                      private DmaPort,
                      private Actor,
                      public tlm::tlm_fw_transport_if<>,
                      public tlm::tlm_bw_transport_if<>,
                      private tlm::tlm_mm_interface {
 public:
  static constexpr unsigned kBusWidth = kNominalBusWidth;

  AnyWidthTargetSocket doorbell{"doorbell"};
  AnyWidthInitiatorSocket dma{"dma"};

 protected:
  HostInterface(const sc_core::sc_module_name& name, Hca& hca);

  /// Removes and returns the `count` staged requests that a doorbell announces. Returns an empty
  /// vector if fewer are staged.
  virtual std::vector<WorkRequest> take_staged(QueuePairNumber number, std::uint32_t count) = 0;

  /// Passes the requests to the adapter. It is called at the time of the doorbell.
  virtual void ring(QueuePairNumber number, const std::vector<WorkRequest>& requests) = 0;

  /// True if `dma` is bound. The answer is valid once elaboration has ended.
  bool has_own_memory() const { return dma.size() > 0; }

  Hca& hca() const { return hca_; }

 private:
  /// The transfer of one packet's payload.
  struct Job {
    std::size_t accesses_left;
    std::function<void()> done;
    bool is_refused = false;
  };

  /// One PCIe request, as a TLM transaction.
  struct Access : tlm::tlm_generic_payload {
    using tlm_generic_payload::tlm_generic_payload;

    std::shared_ptr<Job> job;
    Picoseconds tag_taken_ps = 0;
  };

  struct Step {
    Picoseconds time_ps;
    std::uint64_t order;
    std::function<void()> action;

    bool operator>(const Step& other) const {
      return std::tie(time_ps, order) > std::tie(other.time_ps, other.order);
    }
  };

  void end_of_elaboration() override;
  void fetch(const Segments& from, std::uint8_t* data, Picoseconds earliest_ps,
             std::function<void()> done) override;
  void store(const Segments& to, std::uint8_t* data, Picoseconds earliest_ps,
             std::function<void()> done) override;
  bool was_refused() const override { return was_refused_; }
  void on_events(Picoseconds now, const std::vector<Event>& events) override;

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}
  void free(tlm::tlm_generic_payload* payload) override;

  std::vector<Access*> split(tlm::tlm_command command, const Segments& segments, std::uint8_t* data,
                             Bytes max_bytes, std::function<void()> done);
  void at(Picoseconds time, std::function<void()> action);
  void issue_reads();
  void reach_memory(Access* access);
  void begin_next_request();
  void end_request(const Access* access, Picoseconds time);
  void take_response(Access* access, Picoseconds time);
  void finish(Access* access);
  PcieLink& pcie() const { return hca_.dma()->pcie(); }
  const MemoryPath& path() const { return hca_.dma()->config().payload_path; }

  Hca& hca_;
  ActorId actor_;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps_;
  std::uint64_t next_order_ = 0;
  std::vector<std::unique_ptr<Access>> accesses_;
  std::vector<Access*> unused_;
  Fifo<Access*> waiting_for_tag_;
  std::int64_t tags_in_use_ = 0;
  Fifo<Access*> waiting_for_target_;
  const Access* requesting_ = nullptr;  ///< between BEGIN_REQ and END_REQ
  bool is_target_busy_ = false;
  bool was_refused_ = false;  ///< the outcome of the job that finished last
};

}  // namespace weft
