#include <weft/base/settings.hpp>
#include <weft/switch/reduction_config.hpp>

namespace weft {
namespace {

const SizeParameter kAluWidth = declare("switch.reduction.width", "256B",
                                        "The bytes of result that an ALU computes per cycle, from "
                                        "all of a tree's children at once.")
                                    .between("1B", "64KiB")
                                    .or_word("unlimited");

const IntegerParameter kDepth =
    declare("switch.reduction.depth", "32", "The depth of an ALU's pipeline, in cycles.")
        .between("0", "1000000");

const IntegerParameter kAluInterval =
    declare(
        "switch.reduction.interval_cycles", "1",
        "The cycles from one `width` of operands to the next. With 2, an ALU runs at half rate.")
        .between("1", "1000000")
        .unless("switch.reduction.width", {"unlimited"});

const IntegerParameter kAluLoop =
    declare("switch.reduction.loop_cycles", "0",
            "The minimum number of cycles from one pass over a packet to the next. It is for an "
            "ALU that makes `interval_cycles` passes, each of which adds to the sums of the pass "
            "before. It slows down short packets.")
        .between("0", "1000000")
        .unless("switch.reduction.interval_cycles", {"1"});

const IntegerParameter kAlus = declare("switch.reduction.alus", "1",
                                       "The number of ALUs in the engine. A new tree is given the "
                                       "least used ALU, and stays on it.")
                                   .between("1", "4096");

const SizeParameter kMemory =
    declare("switch.reduction.memory", "1MiB",
            "The accumulator memory of each tree, which is used in whole packets. A host may send "
            "this far ahead of the results that it has received.")
        .between("1B", "64GiB")
        .or_word("unlimited");

const IntegerParameter kTrees = declare("switch.reduction.trees", "16",
                                        "The maximum number of trees that pass through a switch at "
                                        "once. With 0, the switch has no reduction engine.")
                                    .between("0", "65536")
                                    .or_word("unlimited");

const IntegerParameter kOperations =
    declare("switch.reduction.operations", "16",
            "The maximum number of outstanding operations on a tree. An operation is a low-latency "
            "reduction, or one chunk of a stream.")
        .between("1", "4096");

const SizeParameter kLowLatencyPayload = declare("switch.reduction.low_latency_payload", "256B",
                                                 "The maximum payload of a low-latency operation. "
                                                 "Its data is sent inline, in its descriptor.")
                                             .between("8B", "2KiB");

const FlagParameter kStreaming =
    declare("switch.reduction.streaming", "true",
            "Whether a buffer above `low_latency_payload` is streamed. If false, it is split into "
            "low-latency operations.");

const IntegerParameter kAckEvery = declare("switch.reduction.ack_every", "16",
                                           "The number of packets per acknowledgement on a tree's "
                                           "links, if the tree's memory holds that many.")
                                       .between("1", "1000000");

const IntegerParameter kStuckBit = declare("switch.reduction.stuck_bit", "none",
                                           "Injects a fault for `verify` to find: this bit of "
                                           "every 64-bit word that an ALU computes is stuck at 1.")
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
