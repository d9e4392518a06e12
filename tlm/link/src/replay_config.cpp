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
               "The most that a port keeps for replay. It starts a packet only with room for a "
               "full one. `auto` keeps its link at line rate.")
        .between("1B", "1TiB")
        .or_word("auto");

const IntegerParameter kReplayFrames =
    replay_key("frames", "auto",
               "The most packets that it keeps. `auto` keeps the smallest at line rate.")
        .between("1", "524288")
        .or_word("auto");

const SizeParameter kReplayAckSpacing =
    replay_key("ack_spacing", "2048B",
               "The least wire time from one of a port's acknowledgements to its next.")
        .between("64B", "64KiB");

const DurationParameter kReplayTimeout =
    replay_key("timeout", "auto",
               "How long after a packet was last sent it is replayed, if nothing has acknowledged "
               "it. `auto` is twice the longest that an acknowledgement can take.")
        .between("1ns", "10s")
        .or_word("auto");

const IntegerParameter kMaxReplays =
    replay_key("max_replays", "3",
               "How many replays in a row may fail to get a packet through, before the port "
               "flushes its replay buffer.")
        .between("0", "255");

const DurationParameter kReplayMaxAge =
    replay_key("max_age", "none", "It also flushes when it has kept a packet for this long.")
        .between("1ns", "10s")
        .or_word("none");

const FlagParameter kCoversPauses =
    replay_key("covers_pauses", "true",
               "A corrupted pause frame is sent again a round trip later, and `auto` headroom "
               "allows for that once.")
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
