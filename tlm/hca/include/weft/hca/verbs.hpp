#pragma once

#include <map>
#include <optional>

#include <weft/hca/host_interface.hpp>

namespace weft {

/// A small driver for one adapter, in the style of the verbs API, with the sockets of a
/// HostInterface.
///
/// Construct it during elaboration. Once the simulation has started, any process may call it.
/// Misuse, such as a buffer that is not registered, throws InputError.
///
/// If `dma` is bound, addresses refer to the memory behind that socket. If it is unbound, addresses
/// are ordinary pointers of this program.
class Verbs final : public HostInterface, private QueuePairListener, private HostMemory {
 public:
  /// Identifies one end of a connection: a queue pair and the driver that created it.
  struct QueuePairHandle {
    Verbs* owner = nullptr;
    QueuePairNumber number = 0;
  };

  /// A work request: a write, a read, a send or an atomic.
  struct Request {
    RequestId id = 0;
    Operation operation = Operation::kWrite;
    Segments local{};
    std::uint64_t remote_address = 0;         ///< for a write or a read
    std::vector<std::uint8_t> inline_data{};  ///< data that is sent in place of `local`
    QueuePairHandle destination{};            ///< for a datagram
    Atomic atomic{};                          ///< if set, makes a one-word read an atomic
  };

  /// Makes a request that atomically adds to the aligned 8-byte word at `remote_address`. The
  /// word's old value is stored in `result`, and the completion is that of a read. Words have the
  /// host's byte order.
  static Request fetch_add(RequestId id, Segment result, std::uint64_t remote_address,
                           std::uint64_t addend) {
    return {id, Operation::kRead, {result}, remote_address, {}, {}, Atomic::fetch_add(addend)};
  }
  /// Makes a request that atomically replaces the word with `desired` if it equals `expected`. The
  /// other rules are those of `fetch_add`.
  static Request compare_swap(RequestId id, Segment result, std::uint64_t remote_address,
                              std::uint64_t expected, std::uint64_t desired) {
    return {id,
            Operation::kRead,
            {result},
            remote_address,
            {},
            {},
            Atomic::compare_swap(expected, desired)};
  }

  Verbs(const sc_core::sc_module_name& name, Hca& hca) : HostInterface(name, hca) {}

  /// Registers a buffer of this program, for use when `dma` is unbound.
  Segment register_memory(void* data, Bytes bytes);
  /// Registers a region of the memory behind `dma`, for use when that socket is bound.
  Segment register_memory(std::uint64_t address, Bytes bytes);

  /// Creates a queue pair, by default in the fabric's default priority. All the queue pairs of an
  /// adapter share one completion queue.
  QueuePairHandle create_queue_pair(ServiceType transport = ServiceType::kReliable,
                                    std::optional<Priority> priority = {});
  /// Connects two new queue pairs on different hosts. Both must be RC, or both UC.
  static void connect(QueuePairHandle a, QueuePairHandle b);

  /// Posts a request. This takes `hca.post_interval`, and then rings the doorbell.
  void post(QueuePairHandle pair, const Request& request);

  /// Only writes a request's descriptor. A CPU model must then ring through the `doorbell` socket.
  void stage(QueuePairHandle pair, const Request& request);

  /// Posts a buffer for an incoming send.
  void post_receive(QueuePairHandle pair, const ReceiveRequest& request);

  /// Removes and returns the oldest entry of the completion queue, if there is one.
  std::optional<Completion> poll();

  /// Returns an event that is notified one delta cycle after an entry joins the completion queue.
  const sc_core::sc_event& completion_event() const { return completed_; }

 private:
  struct PairState {
    ServiceType transport;
    Verbs* peer = nullptr;
    Fifo<WorkRequest> staged{};
  };

  std::vector<WorkRequest> take_staged(QueuePairNumber number, std::uint32_t count) override;
  void ring(QueuePairNumber number, const std::vector<WorkRequest>& requests) override;
  void on_completion(const Completion& completion, Picoseconds now) override;
  void read(const Segment& from, std::uint8_t* data) override;
  void write(const Segment& to, const std::uint8_t* data) override;
  bool is_registered(const Segment& segment) const override;

  PairState& state_of(QueuePairHandle pair);
  WorkRequest checked(QueuePairHandle pair, const Request& request);
  Bytes checked_bytes(const Segments& segments) const;
  Segment add_region(Segment region, bool is_pointer);
  void require(bool condition, const char* cause, const char* remedy) const;

  std::vector<Segment> regions_;
  std::map<QueuePairNumber, PairState> pairs_;
  Fifo<Completion> completions_;
  sc_core::sc_event completed_;
};

}  // namespace weft
