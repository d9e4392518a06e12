// Each buffer policy against its formulas. B is the pool's size, and N the number of saturated
// queues.

#include "chip/chip.hpp"

namespace weft {
namespace {

constexpr double kPoolBytes = 4e6;

test::Run run_policy(const std::string& policy, const Keys& keys) {
  return run(kLossySwitch + "switch.buffer = { size = '4MB', alpha = 'none' }",
             and_keys({"switch.buffer.policy=" + policy}, keys));
}

/// Saturates `count` output queues, from port `first` on, with two senders each.
std::string saturating(const std::string& name, int first, int count,
                       const std::string& more = "") {
  std::vector<std::pair<int, int>> pairs;
  for (int queue = first; queue < first + count; ++queue)
    pairs.insert(pairs.end(), {{4 + 2 * queue, queue}, {5 + 2 * queue, queue}});
  return streams(name, pairs, more);
}

/// Three stopped queues, which fill one after another.
Keys stalled_in_turn() {
  return {"stop=3ms", stopped("0, 1, 2"), streams("a", {{4, 0}}),
          streams("b", {{5, 1}}, "start = '1ms'"), streams("c", {{6, 2}}, "start = '2ms'")};
}

/// The memory that the stream from `ingress` to `egress` holds when the run stops.
double held_at_end(const test::Run& result, int egress, int ingress) {
  double packets = result.port("switch0", ingress, "PortRcvPkts") -
                   result.port("switch0", egress, "PortXmitPkts");
  for (const int port : {ingress, egress}) {
    for (const char* cause : {"drops_pool", "drops_egress", "drops_evicted"})
      packets -= result.port("switch0", port, cause);
  }
  return packets * kPacketMemoryBytes;
}

}  // namespace

TEST(DynamicThresholds, OfStalledQueuesFilledInTurnTheKthHoldsAlphaBOverOnePlusAlphaToTheK) {
  const auto result =
      run_policy("dynamic", and_keys(stalled_in_turn(), {"switch.buffer.egress_alpha=2"}));
  for (const int k : {1, 2, 3})
    EXPECT_NEAR(peak_queue(result, k - 1), 2 * kPoolBytes / std::pow(3, k), kPacketMemoryBytes);
}

TEST(Abm, APriorityHoldsAlphaBOverOnePlusTheSumOfAlphasWhateverNIs) {
  for (const int queues : {1, 2, 4}) {
    EXPECT_NEAR(run_policy("abm", {"switch.buffer.egress_alpha=2",
                                   saturating("t", 0, queues)})["buffer.peak_bytes"],
                kPoolBytes * 2 / 3, 0.01 * kPoolBytes);
  }
  const auto two =
      run_policy("abm", {"switch.class.0.egress_alpha=2", saturating("a", 0, 3, "priority = 0"),
                         saturating("b", 3, 1, "priority = 1")});
  EXPECT_NEAR(two["buffer.peak_bytes"], kPoolBytes * 3 / 4, 0.01 * kPoolBytes);
}

TEST(Abm, AQueueThatDrainsSlowlyGetsLess) {
  // A queue that drains at mu = 1/4 of its port's rate holds mu B / (1 + mu) = B / 5. ABM measures
  // mu over a period of 19 packets, so the tolerance is 5%.
  const auto result =
      run_policy("abm", {"switch.class.3.max_rate=24Gbps", streams("t", {{4, 0}}, "load = 0.5")});
  EXPECT_NEAR(peak_queue(result, 0), kPoolBytes / 5, 0.05 * kPoolBytes / 5);
}

TEST(Abm, AFirstRoundTripMayTakeNearlyAll) {
  const auto result =
      run_policy("abm", {"switch.buffer.abm_round_trip=1ms", stopped("0"), streams("t", {{4, 0}})});
  EXPECT_NEAR(peak_queue(result, 0), kPoolBytes * 1024 / 1025, kPacketMemoryBytes);
}

TEST(Reverie, WithNoFilterSettlesAsAbm) {
  for (const int queues : {1, 4}) {
    EXPECT_NEAR(run_policy("reverie", {"switch.buffer.reverie_gamma=0",
                                       saturating("t", 0, queues)})["buffer.peak_bytes"],
                kPoolBytes / 2, 0.01 * kPoolBytes);
  }
}

TEST(Reverie, AStalledQueueTakesNearlyAllThatIsFree) {
  EXPECT_NEAR(peak_queue(run_policy("reverie", {stopped("0"), streams("t", {{4, 0}})}), 0),
              kPoolBytes, 2 * kPacketMemoryBytes);
}

TEST(AbmAndReverie, LosslessInputsShareOneAllowanceAndLoseNothing) {
  for (const Keys& policy : {Keys{"switch.buffer.policy=abm"},
                             {"switch.buffer.policy=reverie", "switch.buffer.reverie_gamma=0"}}) {
    // Each input drains at half of its rate. Only ABM lowers the threshold for that.
    const double alpha = policy.size() == 1 ? 0.5 : 1;
    const auto result = run(
        kBareSwitch,
        and_keys(
            policy,
            {"switch.buffer={ size = '4MB', alpha = 1, size_excludes = 'reserves_and_headroom' }",
             saturating("t", 0, 4)}));
    EXPECT_EQ(result["drops.total"], 0);
    EXPECT_GT(result["pfc.pauses"], 0);
    // Reverie samples a length only when a packet leaves, so an input may be a few packets over.
    const double outside_pool = 8 * (4096 + result["headroom.peak_bytes"]);
    EXPECT_NEAR(result["buffer.peak_bytes"] - outside_pool, kPoolBytes * alpha / (1 + alpha),
                0.05 * kPoolBytes)
        << policy.front();
  }
}

TEST(Occamy, StalledQueuesReachEqualSharesInWhateverOrderTheyStart) {
  const auto result = run_policy("occamy", stalled_in_turn());
  for (const int port : {0, 1, 2})
    EXPECT_NEAR(held_at_end(result, port, port + 4), 8 * kPoolBytes / (1 + 3 * 8),
                9 * kPacketMemoryBytes);
}

TEST(Occamy, HeadDropsWaitForSpareBandwidth) {
  // The memory takes 17 us to read a packet. Evictions begin at 273 us, when the first queue
  // reaches its threshold, and go on until 2,000 us. The token bucket also starts with one packet
  // for each of the 12 ports.
  const auto result = run_policy(
      "occamy",
      and_keys(stalled_in_turn(), {"stop=2ms", "switch.buffer.read_cells_per_cycle=0.001"}));
  EXPECT_NEAR(result["drops.evicted"], (2000 - 273) / 17.0 + 12, 3);
}

TEST(PushOut, LosesNothingUntilThePoolIsFullAndThenEvensTheQueues) {
  const auto fits = run_policy(
      "push_out",
      {stopped("0"),
       "traffic.t={ pattern = 'incast', senders = 3, transport = 'uc', size = 1253376 }"});
  EXPECT_EQ(fits["drops.total"], 0);  // 918 packets of the 919 that fit
  const auto result = run_policy("push_out", stalled_in_turn());
  for (const int port : {0, 1, 2})
    EXPECT_NEAR(held_at_end(result, port, port + 4), kPoolBytes / 3, 2 * kPacketMemoryBytes);
}

TEST(PushOut, EvictsOnlyFromTheSliceThatIsFull) {
  // Queue 0 has packets in both slices. Only slice 1, to which hosts 6 and 7 write, is full. Its B
  // / 2 is then divided equally between the two queues.
  const auto result =
      run_policy("push_out", {"switch.buffer.slices=2", "switch.pipeline.ports=6", stopped("0, 1"),
                              streams("a", {{6, 0}}), streams("b", {{4, 0}}, "start = '500us'"),
                              streams("c", {{7, 1}}, "start = '1ms'")});
  EXPECT_NEAR(peak_queue(result, 1), kPoolBytes / 4, kPacketMemoryBytes);
  EXPECT_NEAR(result["drops.evicted"] * kPacketMemoryBytes, kPoolBytes / 4, 2 * kPacketMemoryBytes);
}

TEST(PushOut, PausesALosslessPacketWhenTheLongestQueueHasNothingToEvict) {
  // The pool has room for four packets, and those of lossy queues are mostly still in the pipeline.
  const auto result =
      run(kBareSwitch,
          {"switch.buffer={ size = '18KiB', policy = 'push_out', reserved = 0 }",
           "switch.buffer.size_excludes=reserves_and_headroom", "switch.class.0.queue_reserved=9KB",
           "switch.pipeline.route_cycles=600", streams("lossless", {{4, 0}}),
           streams("lossy", {{5, 1}, {6, 1}, {7, 1}}, "priority = 0")});
  EXPECT_GT(result["pfc.pauses"], 0);
  EXPECT_EQ(result.port("switch0", 4, "drops_pool"), 0);
}

TEST(PushOut, NeverEvictsALosslessPacket) {
  const auto result = run(kBareSwitch, {"switch.buffer={ size = '4MB', policy = 'push_out' }",
                                        stopped("0, 1"), streams("lossless", {{4, 0}}),
                                        streams("lossy", {{5, 1}}, "priority = 0, start = '1ms'")});
  EXPECT_EQ(result["drops.evicted"], 0);
  EXPECT_EQ(result["drops.total"], result.port("switch0", 5, "drops_pool"));
}

}  // namespace weft
