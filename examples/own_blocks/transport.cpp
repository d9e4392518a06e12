// A minimal transport of your own. The sender writes with a fixed window, and the receiver
// acknowledges every packet. It never retransmits, so it needs a lossless fabric.

#include <deque>

#include <weft/base/settings.hpp>
#include <weft/transport/transport.hpp>

namespace {

const weft::IntegerParameter kWindow =
    weft::declare("hca.window", "8", "Packets that a connection may have unacknowledged.")
        .between("1", "65536")
        .when("hca.transport", {"windowed"});

const weft::Counter kFills("window.fills", "Packets that took the last room in their window.");

class WindowedEndpoint final : public weft::Endpoint {
 public:
  WindowedEndpoint(const weft::Framing& framing, weft::EndpointOwner& owner, std::int64_t window,
                   std::int64_t& fills)
      : framing_(framing), owner_(owner), room_(window), fills_(fills) {}

  void append(weft::WorkRequest work, const weft::Timeline& timeline) override {
    const std::int64_t packets = framing_.packets_in(work.bytes);
    requests_.push_back({std::move(work), timeline, packets});
  }
  bool is_idle() const override { return requests_.empty(); }

  void update(weft::Picoseconds now) override {
    if (room_ > 0 && !requests_.empty() && requests_.front().sent < requests_.front().packets) {
      owner_.request_turn(now, now);
    } else {
      owner_.withdraw();
    }
  }

  weft::Bytes next_frame_bytes() const override { return next_packet().frame_bytes; }

  weft::TxDescriptor packetize(weft::Picoseconds now) override {
    weft::TxDescriptor descriptor{next_packet(), {}, /*fetches_payload=*/true};
    Request& request = requests_.front();
    if (++request.sent == request.packets) owner_.report_sent(request.work.id);
    if (--room_ == 0) ++fills_;
    update(now);
    return descriptor;
  }

  weft::RxDescriptor receive(const weft::Packet& /*packet*/, weft::Picoseconds /*now*/) override {
    return {/*is_accepted=*/true};
  }

  void on_written(const weft::Packet& /*packet*/, weft::RxDescriptor& /*descriptor*/,
                  bool /*is_refused*/, weft::Picoseconds /*now*/) override {
    weft::Packet ack = framing_.bare_packet(weft::Opcode::kAck);
    owner_.connection().address(ack);
    owner_.send_control(ack);
  }

  void receive_control(const weft::Packet& /*ack*/, weft::Picoseconds now) override {
    ++room_;
    if (Request& request = requests_.front(); ++request.acknowledged == request.packets) {
      owner_.complete(weft::completion_of(request.work, owner_.connection().number,
                                          request.timeline, weft::Completion::Status::kSuccess),
                      now);
      requests_.pop_front();
    }
    update(now);
  }

 private:
  /// A work request and its progress. Requests are sent one at a time.
  struct Request {
    weft::WorkRequest work;
    weft::Timeline timeline;
    std::int64_t packets;
    std::int64_t sent = 0;
    std::int64_t acknowledged = 0;
  };

  weft::Packet next_packet() const {
    const Request& request = requests_.front();
    weft::Packet packet = framing_.packet_of(weft::Operation::kWrite, weft::ServiceType::kReliable,
                                             request.work.bytes, request.sent);
    owner_.connection().address(packet);
    packet.group = request.work.group;
    packet.sequence = weft::wrap_sequence(request.sent);
    return packet;
  }

  const weft::Framing& framing_;
  weft::EndpointOwner& owner_;
  std::int64_t room_;
  std::int64_t& fills_;
  std::deque<Request> requests_;
};

class Windowed final : public weft::TransportLayer {
 public:
  Windowed(const weft::Framing& framing, std::int64_t window)
      : framing_(framing), window_(window) {}

  std::unique_ptr<weft::Endpoint> make_endpoint(
      weft::EndpointOwner& owner, const weft::QueuePairOptions& /*options*/) override {
    return std::make_unique<WindowedEndpoint>(framing_, owner, window_, fills_);
  }

  void report(const weft::BlockReport& report) const override { report.add(kFills, fills_); }

 private:
  const weft::Framing& framing_;
  std::int64_t window_;
  std::int64_t fills_ = 0;
};

void check_message(const weft::Message& message) {
  if (message.operation == weft::Operation::kWrite &&
      message.transport == weft::ServiceType::kReliable && !message.verifies &&
      !message.tells_receiver)
    return;
  throw weft::ValueError("the windowed transport carries only plain, reliable writes",
                         "choose other traffic");
}

const weft::Transports::Entry kWindowed("windowed",
                                        [](const weft::Settings& settings) {
                                          return weft::TransportScheme{
                                              [window = settings.get(kWindow)](
                                                  const weft::TransportContext& context) {
                                                return std::make_unique<Windowed>(context.framing,
                                                                                  window);
                                              }};
                                        },
                                        {/*header_bytes=*/8, check_message});

}  // namespace
