#include <weft/base/settings.hpp>
#include <weft/switch/reduction_config.hpp>

namespace weft {
namespace {

const SizeParameter kAluWidth =
    declare("switch.reduction.width", "256B",
            "Result bytes that an ALU makes in a cycle, from all of a tree's children at once.")
        .between("1B", "64KiB")
        .or_word("unlimited");

const IntegerParameter kDepth =
    declare("switch.reduction.depth", "32", "Cycles in an ALU's pipeline.").between("0", "1000000");

const IntegerParameter kAluInterval =
    declare("switch.reduction.interval_cycles", "1",
            "Cycles from one `width` of operands to the next. With 2, an ALU runs at half rate.")
        .between("1", "1000000")
        .unless("switch.reduction.width", {"unlimited"});

const IntegerParameter kAluLoop =
    declare("switch.reduction.loop_cycles", "0",
            "For an ALU whose `interval_cycles` are passes over a packet, each adding to the last "
            "one's sums: the least cycles from one pass to the next. It slows short packets.")
        .between("0", "1000000")
        .unless("switch.reduction.interval_cycles", {"1"});

const IntegerParameter kAlus =
    declare("switch.reduction.alus", "1", "ALUs in the engine. A tree keeps to the least used one.")
        .between("1", "4096");

const SizeParameter kMemory =
    declare("switch.reduction.memory", "1MiB",
            "Accumulators for each tree, in whole packets. A host may be this far ahead of the "
            "results that it has had back.")
        .between("1B", "64GiB")
        .or_word("unlimited");

const IntegerParameter kTrees =
    declare("switch.reduction.trees", "16",
            "Trees that may pass through a switch at once. With 0 it has no engine.")
        .between("0", "65536")
        .or_word("unlimited");

const IntegerParameter kOperations =
    declare(
        "switch.reduction.operations", "16",
        "Operations that may be outstanding on a tree: low-latency ones, or chunks of a stream.")
        .between("1", "4096");

const SizeParameter kLowLatencyPayload =
    declare("switch.reduction.low_latency_payload", "256B",
            "The most that a low-latency operation carries. Its data goes in its descriptor.")
        .between("8B", "2KiB");

const FlagParameter kStreaming =
    declare("switch.reduction.streaming", "true",
            "Whether a larger buffer streams. Otherwise it is cut into low-latency operations.");

const IntegerParameter kAckEvery =
    declare("switch.reduction.ack_every", "16",
            "Packets for each acknowledgement on a tree's links, if its memory holds that many.")
        .between("1", "1000000");

const IntegerParameter kStuckBit =
    declare("switch.reduction.stuck_bit", "none",
            "Plants a fault for `verify` to find: this bit of each 64 that an ALU makes is 1.")
        .between("0", "63")
        .or_word("none");

}  // namespace

ReductionConfig ReductionConfig::from(const Settings& settings, Hertz clock) {
  return {clock,
          settings.find(kAluWidth),
          settings.get(kDepth),
          settings.get(kAlus),
          settings.find(kMemory),
          settings.find(kTrees),
          settings.get(kOperations),
          settings.get(kLowLatencyPayload),
          settings.get(kStreaming),
          settings.get(kAckEvery),
          settings.find(kStuckBit),
          settings.get(kAluInterval),
          settings.get(kAluLoop)};
}

}  // namespace weft
