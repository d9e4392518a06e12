#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/base/settings.hpp>
#include <weft/hca/hca_config.hpp>
#include <weft/link/credit_manager.hpp>
#include <weft/link/detail/packet_room.hpp>
#include <weft/link/detail/pause_response.hpp>
#include <weft/link/detail/preset_protocol.hpp>
#include <weft/link/detail/slow_flow_control.hpp>
#include <weft/transport/path_selector.hpp>

namespace weft {
namespace {

const ChoiceParameter kPreset =
    declare("hca.preset", "ideal",
            "A named set of values that replace the defaults of the other `hca` keys.")
        .one_from([] { return preset_names("hca.preset"); });

const SizeParameter kReceiveBuffer =
    declare("hca.receive_buffer", "auto",
            "The size of each lane's receive buffer, which holds packets that wait to be written "
            "to the host. With credits, this is the space that the adapter offers. With PFC, it is "
            "the pause threshold, and headroom is added to it. `auto` is 2,048 credits, or 128 KiB "
            "without credits.")
        .between("1B", "1GiB")
        .or_word("auto");

const DurationParameter kSendLatency =
    declare("hca.send_latency", "0ns",
            "The latency of the adapter's pipeline and MAC for each frame that it sends.")
        .between("0ns", "1s");

const DurationParameter kReceiveLatency =
    declare("hca.receive_latency", "0ns",
            "The latency of the adapter's MAC and pipeline for each frame that it receives.")
        .between("0ns", "1s");

const DurationParameter kPauseResponse =
    declare("hca.pfc.response_delay", "0ns",
            "How long an adapter may still start packets after it has seen a pause frame. `sonic` "
            "is the time that SONiC allows a peer at the link's rate.")
        .between("0ns", "1s")
        .or_word("sonic")
        .when("switch.pfc.enabled", {"true"});

const FlowControlTimingKeys kHcaFlowControl("hca");

const DurationParameter kJitter =
    declare("hca.jitter", "0ns",
            "After each packet, the port stays idle for a random time of up to this value. This "
            "keeps identical senders from locking in phase.")
        .between("0ns", "1ms");

const RateParameter kMaxLinkRate =
    declare("hca.max_link_rate", "unlimited",
            "The fastest link that the adapter is made for. A faster link gets a warning.")
        .between("1Mbps", "6.4Tbps")
        .or_word("unlimited");

constexpr Bytes kEthernetReceiveBytes = Bytes{128} * 1024;

const PresetEntry kIdeal(
    {"hca.preset",
     "ideal",
     "The defaults: sends and receives at line rate, with no host delay. It is no product.",
     {}});

/// The latencies come from one measurement of an mlx5 adapter, and are assumed for every ConnectX.
/// The pause response is not published, so it is the maximum that SONiC allows.
Preset connectx(int number, const std::string& description, std::vector<PresetValue> values) {
  values.insert(values.end(), {{"hca.pcie.max_payload", "256B"},
                               {"hca.pcie.max_read_request", "512B"},
                               {"hca.pcie.read_latency", "390ns"},
                               {"hca.post_interval", "140ns"},
                               {"hca.send_latency", "185ns"},
                               {"hca.receive_latency", "185ns"},
                               {"hca.pfc.response_delay", "sonic"},
                               {"hca.cache.queue_pairs", "5000"},
                               {"hca.outstanding_reads", "16"}});
  return {"hca.preset", fmt::format("connectx{}", number), description, values, true};
}

const PresetEntry kConnectx5(connectx(5, "NVIDIA ConnectX-5, for links of up to 100 Gb/s.",
                                      {{"hca.max_link_rate", "100Gbps", "the user manual"},
                                       {"hca.pcie.generation", "3",
                                        "the user manual; the Ex has 4"},
                                       {"hca.pcie.lanes", "16", "the user manual"},
                                       {"hca.pcie.tags", "256"},
                                       {"hca.message_rate", "150"},
                                       {"hca.receive_buffer", "256KiB"}}));

const PresetEntry kConnectx6(connectx(6, "NVIDIA ConnectX-6, for links of up to 200 Gb/s.",
                                      {{"hca.max_link_rate", "200Gbps", "the product brief"},
                                       {"hca.pcie.generation", "4", "the product brief"},
                                       {"hca.pcie.lanes", "16", "the product brief"},
                                       {"hca.message_rate", "215", "the product brief"},
                                       {"hca.pcie.tags", "768"},
                                       {"hca.receive_buffer", "512KiB"}}));

const PresetEntry kConnectx7(connectx(7, "NVIDIA ConnectX-7, for links of up to 400 Gb/s.",
                                      {{"hca.max_link_rate", "400Gbps", "one port of NDR"},
                                       {"hca.pcie.generation", "5"},
                                       {"hca.pcie.lanes", "16"},
                                       {"hca.message_rate", "330"},
                                       {"hca.pcie.tags", "768"},
                                       {"hca.receive_buffer", "1MiB"}}));

const PresetEntry kConnectx8(
    connectx(8, "NVIDIA ConnectX-8, for one link of up to 800 Gb/s. On Ethernet it has two of 400.",
             {{"hca.max_link_rate", "800Gbps", "one port of XDR"},
              {"hca.pcie.generation", "6", "NVIDIA's announcement"},
              {"hca.pcie.lanes", "16"},
              {"hca.message_rate", "660"},
              {"hca.pcie.tags", "1536"},
              {"hca.receive_buffer", "2MiB"}}));

const PresetEntry kOmniPathAdapter(
    {"hca.preset",
     "opa100",
     "The Omni-Path 100 series adapter. The real one leaves its transport to software; this one "
     "has RDMA's, and ConnectX's PCIe latency.",
     {{"hca.max_link_rate", "100Gbps", "Intel's product pages"},
      {"hca.pcie.generation", "3"},
      {"hca.pcie.lanes", "16"},
      {"hca.pcie.tags", "256"},
      {"hca.pcie.max_payload", "256B"},
      {"hca.pcie.max_read_request", "512B"},
      {"hca.pcie.read_latency", "390ns"},
      {"hca.post_interval", "140ns"},
      {"hca.send_latency", "100ns"},
      {"hca.receive_latency", "100ns"},
      {"hca.message_rate", "160"}},
     true,
     "omni_path"});

Bytes read_receive_buffer(const Settings& settings, const LinkConfig& link) {
  const Bytes unit = link.has_credits ? link.credit_block_bytes : 1;
  const Bytes bytes =
      settings.find(kReceiveBuffer)
          .value_or(link.has_credits ? kMaxCreditsAdvertised * unit : kEthernetReceiveBytes);
  const Bytes min_bytes = divide_up(link.framing.largest_frame_bytes(), unit) * unit;
  require_room_for_packet(settings, kReceiveBuffer.declaration().key, bytes, min_bytes);
  return bytes;
}

}  // namespace

HcaConfig HcaConfig::from(const Settings& settings, const LinkConfig& link) {
  const std::optional<Picoseconds> pause_response_ps = settings.find(kPauseResponse);
  return {
      ReliabilityConfig::from(settings),
      congestion_scheme_in(settings),
      Transports::find(transport_in(settings))(settings),
      Transports::traits(transport_in(settings)),
      DmaConfig::from(settings),
      read_receive_buffer(settings, link),
      link.credit_block_bytes,
      settings.get(kSendLatency),
      settings.get(kReceiveLatency),
      pause_response_ps.value_or(sonic_pause_response_ps(Cable::from(settings).rate)),

      settings.get(kJitter),
      !pause_response_ps,
      device_preset(settings, kPreset.declaration().key).name,
      settings.find(kMaxLinkRate),
      kHcaFlowControl.read(settings),
      path_traits_in(settings).keeps_order,
      path_traits_in(settings).slow_path_share(ReliabilityConfig::from(settings).ack_every),
      path_traits_in(settings).keeps_order ? 1 : congestion_traits_in(settings).sprayed_link_share};
}

LinkEnd HcaConfig::link_end(BitsPerSecond rate) const {
  return pause_response_follows_rate ? with_sonic_pause_response(link_end(), rate) : link_end();
}

}  // namespace weft
