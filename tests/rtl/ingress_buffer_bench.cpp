#include <weft/rtl/ingress_buffer.hpp>

#include "lockstep.hpp"

namespace weft::test::ingress_buffer_bench {
namespace {

constexpr std::array kClaimPorts{"ingress_i", "priority_i", "egress_i", "egress_priority_i",
                                 "cells_i"};
using AdmissionRequest = std::array<std::uint64_t, kClaimPorts.size()>;

/// Divides the cells between the pools at random, within the memory's size.
void configure(Lockstep& bench) {
  const int ports = bench.parameter("Ports");
  const int count_bits = bench["cells_i"].width();
  const int alpha_bits = bench.parameter("AlphaBits");
  const auto cells = static_cast<std::uint64_t>(bench.parameter("Cells"));
  const auto accounts = static_cast<std::uint64_t>(ports) * bench.parameter("Priorities");
  const std::uint64_t reserved = bench.up_to(cells / accounts / 2);
  const std::uint64_t headroom = bench.up_to(cells / 3);
  bench["lossless_i"].set(bench.any("lossless_i"));
  bench["reserved_cells_i"].set(reserved);
  bench["headroom_cells_i"].set(headroom);
  bench["shared_cells_i"].set(cells - reserved * accounts - headroom);
  bench["xon_offset_i"].set(bench.up_to(cells / 8));
  for (int port = 0; port < ports; ++port) {
    bench["port_headroom_i"].set_field(port, count_bits, bench.up_to(headroom));
  }
  for (int which = 0; which < 3; ++which) {
    bench["alphas_i"].set_field(which, alpha_bits,
                                bench.chance(0.4) ? 0 : bench.below(1U << alpha_bits));
    bench["limits_i"].set_field(which, count_bits, bench.chance(0.7) ? ~0U : bench.below(cells));
  }
}

AdmissionRequest new_claim(Lockstep& bench) {
  const auto port = [&] { return bench.up_to(bench.parameter("Ports") - 1); };
  const auto priority = [&] { return bench.below(bench.parameter("Priorities")); };
  return {port(), priority(), port(), priority(), 1 + bench.up_to(4)};
}

/// Packets are released in any order, sometimes before they are written. Claims also arrive while
/// the buffer is busy, and an admission and a release may arrive together.
void stimulate(Lockstep& bench) {
  std::vector<AdmissionRequest> held;
  AdmissionRequest claim{};
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      configure(bench);
      held.clear();
    }
    const bool is_answered = bench["valid_o"].get() != 0;
    const std::uint64_t drop = bench["drop_o"].get();
    if (is_answered && bench["admit_i"].get() == 0) held.pop_back();
    if (is_answered && bench["admit_i"].get() != 0 && drop == 0) held.push_back(claim);
    for (std::uint64_t cause = 1; cause <= 4; ++cause) {
      bench.cover("drop " + std::to_string(cause), drop == cause);
    }
    bench.cover("a resume", bench["resume_o"].get() != 0);
    bench.cover("a read that waits for its cell",
                bench["is_reading_o"].get() > bench["can_read_o"].get());

    const bool admits = bench.sometimes(0) && bench.chance(0.5);
    const bool releases = !held.empty() && bench.sometimes(1) && bench.chance(0.5);
    if (releases) std::swap(held[bench.below(held.size())], held.back());
    claim = releases && !admits ? held.back() : new_claim(bench);
    for (std::size_t i = 0; i < claim.size(); ++i) bench[kClaimPorts[i]].set(claim[i]);
    bench["admit_i"].set(admits);
    bench["release_i"].set(releases);
    bench["write_i"].set(bench.sometimes(2) || bench.chance(0.3));
    bench["read_i"].set(bench.sometimes(3) || bench.chance(0.3));
  }
}

const Bench<rtl::IngressBuffer, WEFT_INGRESS_BUFFER_VARIANTS> kBench(
    "ingress_buffer", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.lossless_i, b.shared_cells_i, b.headroom_cells_i,
                      b.port_headroom_i, b.reserved_cells_i, b.xon_offset_i, b.alphas_i, b.limits_i,
                      b.admit_i, b.release_i, b.ingress_i, b.priority_i, b.egress_i,
                      b.egress_priority_i, b.cells_i, b.valid_o, b.drop_o, b.pause_o, b.resume_o,
                      b.headroom_o, b.is_writing_o, b.write_i, b.write_cell_o, b.is_reading_o,
                      b.can_read_o, b.read_i, b.read_cell_o, b.free_shared_o, b.free_cells_o);
    });

}  // namespace
}  // namespace weft::test::ingress_buffer_bench
