#include <weft/link/port.hpp>
#include <weft/switch/marker.hpp>
#include <weft/wire/telemetry.hpp>

namespace weft {
namespace {

/// A marker that sets no mark. It adds the output's state to each packet that collects telemetry.
class TelemetryMarker final : public Marker {
 public:
  TelemetryMarker(const MarkerContext& context, Bytes gap_bytes)
      : first_link_(context.seed), gap_bytes_(gap_bytes) {}

  bool should_mark(const MarkRequest& /*request*/) override { return false; }

  void annotate(Packet& packet, const MarkRequest& request, const Port& output) override {
    std::optional<Telemetry> telemetry = Telemetry::of(packet);
    if (!telemetry) return;
    const PortCounters& counters = output.counters();
    telemetry->add({request.now, counters.bytes_sent + counters.packets_sent * gap_bytes_,
                    request.queue_bytes, output.rate(), first_link_ + request.egress});
    packet.payload.edit().set_transport_header(*telemetry);
  }

 private:
  std::uint64_t first_link_;
  Bytes gap_bytes_;
};

const Markers::Shipped kTelemetry("telemetry", [](const Settings& settings) {
  return MarkerScheme{
      [gap_bytes = Framing::from(settings).gap_bytes()](const MarkerContext& context) {
        return std::make_unique<TelemetryMarker>(context, gap_bytes);
      }};
});

}  // namespace
}  // namespace weft
