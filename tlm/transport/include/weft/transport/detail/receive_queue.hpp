#pragma once

#include <map>
#include <optional>

#include <weft/transport/detail/atomic_results.hpp>
#include <weft/transport/detail/send_queue.hpp>
#include <weft/transport/responder.hpp>

namespace weft {

/// The responder's side of a queue pair. It accepts or refuses requests, decides where their data
/// goes and how to acknowledge them, and serves reads. Messages finish in the order in which they
/// were sent, whatever the order of their packets.
class ReceiveQueue {
 public:
  /// If `buffers` is set, the host keeps that many receives posted, with no addresses, and calls
  /// `repost` to replace each one. Otherwise the only receives are those passed to `post`.
  ReceiveQueue(const Framing& framing, const ReliabilityConfig& config, ServiceType service,
               PayloadPool& payloads, std::optional<std::int64_t> buffers);

  void post(ReceiveRequest request);
  void repost() { ++buffers_end_; }

  /// Takes a request that has passed `is_well_formed_request`. Once its data has been written, call
  /// `finish_next` as many times as the result's `finished` says.
  RxDescriptor receive(const Packet& packet);

  struct Finished {
    Completion completion;
    bool is_wanted;  ///< a listener wants it; a send uses a completion entry in any case
  };

  /// Finishes the next message, and returns its completion. For a read it returns nothing, and
  /// queues the responses.
  std::optional<Finished> finish_next();

  struct AtomicRequest {
    std::int64_t index;
    std::uint64_t address;
    Atomic atomic;
    bool is_repeat;
  };

  /// Returns the atomic that `finish_next` will take next, if the next message is one. Unless it is
  /// a repeat, the caller must then have it executed. Its reply and all later responses wait for
  /// `on_executed`.
  std::optional<AtomicRequest> next_atomic() const;
  /// Takes an atomic's result. An unset `word` means that the memory refused, and this then returns
  /// the NAK to send.
  std::optional<Packet> on_executed(std::int64_t index, std::optional<std::uint64_t> word);
  bool awaits_atomics() const { return atomics_ && !atomics_->waiting.empty(); }

  std::int64_t expected_index() const { return responder_.expected(); }

  /// Records that the host's memory has refused to take a packet's data, or to supply a read
  /// response's data. That message fails. On a reliable connection, all later messages fail too.
  void note_access_error(std::uint32_t sequence);
  bool has_access_error() const { return refused_index_ != kUnlimited; }

  /// After an access error, returns the NAK to send instead of an acknowledgement that would cover
  /// the failed packet, or instead of a read's responses.
  std::optional<Packet> refusal_of(const Packet& request, const std::optional<Packet>& usual) const;

  /// Clears the access error. Unreliable messages are independent, so an error does not affect the
  /// next message.
  void clear_access_error() { refused_index_ = kUnlimited; }

  bool has_response() const { return !reads_.empty(); }
  /// True if the next response has been sent before. A repeated read may also cover responses that
  /// have never been sent.
  bool is_response_repeated() const {
    return reads_.front().is_repeat && reads_.front().index < responses_end_;
  }
  Bytes next_response_bytes() const { return packetize_response().frame_bytes; }
  [[gnu::noinline]] TxDescriptor emit_response();

 private:
  /// A read to be served, or a message to be reported.
  struct Task {
    Operation operation = Operation::kWrite;
    std::int64_t index = 0;
    SourceId group = 0;
    bool is_repeat = false;
    MessageHeader header{};
    std::uint32_t message_number = 0;
    std::uint64_t original_word = 0;  ///< the result of an atomic that has been executed
  };

  struct Atomics {
    AtomicResults results;
    Fifo<Task> waiting;  ///< an atomic that is being executed, and the reads and atomics behind it
  };

  void receive_reliably(const Packet& packet, RxDescriptor& reception);
  [[gnu::noinline]] void receive_unreliably(const Packet& packet, RxDescriptor& reception);
  void accept(const Packet& packet, std::int64_t index, std::int64_t buffer,
              RxDescriptor& reception);
  bool is_out_of_place(const Packet& packet) const;
  [[gnu::noinline]] void end_message(const Packet& packet, std::int64_t index);
  void finish_in_order(std::optional<Task> task);
  Task task_of(const Packet& packet, std::int64_t index) const;
  Packet answer(Opcode opcode, const Packet& request) const;
  Packet packetize_response() const;
  void serve(const Task& read);
  void serve_among_atomics(const Task& read);
  void abandon_from(const Task& read, Fifo<Task>& tasks) const;
  void release_waiting();

  Fifo<Task> reads_;  ///< first, because the sending side reads it too
  const Framing& framing_;
  PayloadPool& payloads_;
  ServiceType service_;
  bool is_selective_;
  bool has_own_buffers_;
  bool is_mid_message_ = false;     ///< inside a message with no gap so far; unused if selective
  std::int64_t responses_end_ = 0;  ///< one past the highest response index sent
  std::uint32_t messages_ = 0;      ///< the MSN, unwrapped: messages received whole and in order
  Responder responder_;
  std::int64_t buffers_end_;
  std::int64_t buffers_used_ = 0;  ///< only for unreliable service
  std::int64_t first_posted_ = 0;
  std::int64_t refused_index_ = kUnlimited;
  Fifo<ReceiveRequest> posted_;
  std::map<std::int64_t, std::optional<Task>> early_;  ///< messages that ended beyond a gap
  Fifo<Task> finished_;
  std::unique_ptr<Atomics> atomics_;  ///< null until the first atomic
};

}  // namespace weft
