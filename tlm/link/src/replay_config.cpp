#include <weft/base/settings.hpp>
#include <weft/link/replay_config.hpp>

namespace weft {
namespace {

Declaration replay_key(const std::string& name, const std::string& default_text,
                       const std::string& description) {
  return declare("link.replay." + name, default_text, description)
      .when("link.retry", {"true"})
      .when("link.retry_scheme", {kShippedRetry});
}

const SizeParameter kReplayBufferSize =
    replay_key("buffer", "auto",
               "The size of a port's replay buffer. A port starts a packet only if the buffer has "
               "room for a full-size packet. `auto` is large enough to keep the link at line rate.")
        .between("1B", "1TiB")
        .or_word("auto");

const IntegerParameter kReplayFrames =
    replay_key("frames", "auto",
               "The maximum number of packets in the replay buffer. `auto` is enough to send the "
               "smallest packets at line rate.")
        .between("1", "524288")
        .or_word("auto");

const SizeParameter kReplayAckSpacing =
    replay_key("ack_spacing", "2048B",
               "The minimum distance between two link-level acknowledgements from a port, in bytes "
               "of wire time.")
        .between("64B", "64KiB");

const DurationParameter kReplayTimeout =
    replay_key(
        "timeout", "auto",
        "How long a port waits for a packet's acknowledgement, from when it last sent the packet, "
        "before it replays. `auto` is twice the maximum time that an acknowledgement can take.")
        .between("1ns", "10s")
        .or_word("auto");

const IntegerParameter kMaxReplays =
    replay_key("max_replays", "3",
               "How many consecutive replays may fail to deliver a packet before the port flushes "
               "its replay buffer.")
        .between("0", "255");

const DurationParameter kReplayMaxAge =
    replay_key("max_age", "none",
               "A port also flushes its replay buffer when it has kept a packet for this long.")
        .between("1ns", "10s")
        .or_word("none");

const FlagParameter kCoversPauses =
    replay_key("covers_pauses", "true",
               "Sends a corrupted pause frame again after one round trip. `auto` headroom then "
               "allows for one such repeat.")
        .when("switch.pfc.enabled", {"true"})
        .when("link.flow_control", {"auto", "pfc"});

}  // namespace

ReplayConfig ReplayConfig::from(const Settings& settings) {
  return {settings.find(kReplayBufferSize), settings.find(kReplayFrames),
          settings.find(kReplayTimeout),    settings.get(kReplayAckSpacing),
          settings.get(kMaxReplays),        settings.find(kReplayMaxAge),
          settings.get(kCoversPauses)};
}

}  // namespace weft
