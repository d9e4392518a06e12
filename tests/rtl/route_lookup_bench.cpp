#include <deque>

#include <weft/rtl/route_lookup.hpp>

#include "stimulus.hpp"

namespace weft::test::route_lookup_bench {
namespace {

/// The table is filled after each reset, and changes under the traffic from then on.
void stimulate(Lockstep& bench) {
  const auto count = static_cast<std::uint64_t>(bench.parameter("Routes"));
  std::vector<std::uint64_t> routes;
  std::deque<std::uint64_t> allowed;
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      routes.clear();
      allowed.clear();
      bench["seed_i"].set(bench.below(UINT32_MAX) + 1);
      bench["policy_i"].set(bench.below(3));
      bench["first_address_i"].set(bench.any("first_address_i"));
      bench["route_count_i"].set(count - bench.up_to(2));
    }
    const bool is_filling = routes.size() < count;
    const std::uint64_t written = is_filling ? routes.size() : bench.below(count);
    bench["route_write_i"].set(is_filling || bench.sometimes(2));
    bench["route_index_i"].set(written);
    bench["route_ports_i"].set(bench.any("route_ports_i"));
    if (is_filling) routes.emplace_back();
    if (bench["route_write_i"].get() != 0) routes[written] = bench["route_ports_i"].get();

    const std::uint64_t index =
        bench.chance(0.1) ? bench.below(UINT32_MAX) : bench.below(count + 1);
    bench["packet_valid_i"].set(!is_filling && bench.sometimes(0));
    bench["destination_i"].set(bench["first_address_i"].get() + index);
    bench["route_ready_i"].set(bench.sometimes(1));
    for (const char* port : {"hash_i", "tag_i", "levels_i"}) bench[port].set(bench.any(port));
    bench.settle();
    if (passes(bench, "packet_valid_i", "packet_ready_o")) {
      allowed.push_back(index < bench["route_count_i"].get() ? routes[index] : 0);
      bench.cover("a route that changes as it is read",
                  bench["route_write_i"].get() != 0 && written == index);
    }
    if (!passes(bench, "route_valid_o", "route_ready_i")) continue;
    bench.cover("no route", allowed.at(0) == 0);
    bench.require(bench["is_found_o"].get() != 0
                      ? (allowed.front() >> bench["port_o"].get() & 1U) != 0
                      : allowed.front() == 0,
                  "the port is one of the route's");
    allowed.pop_front();
  }
}

const Bench<rtl::RouteLookup, WEFT_ROUTE_LOOKUP_VARIANTS> kBench(
    "route_lookup", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.seed_i, b.policy_i, b.first_address_i, b.route_count_i,
                      b.route_write_i, b.route_index_i, b.route_ports_i, b.levels_i,
                      b.packet_valid_i, b.packet_ready_o, b.destination_i, b.hash_i, b.tag_i,
                      b.route_valid_o, b.route_ready_i, b.is_found_o, b.port_o, b.tag_o);
    });

}  // namespace
}  // namespace weft::test::route_lookup_bench
