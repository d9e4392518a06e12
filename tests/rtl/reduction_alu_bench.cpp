#include <deque>

#include <weft/rtl/reduction_alu.hpp>

#include "host_arithmetic.hpp"
#include "lockstep.hpp"

namespace weft::test::reduction_alu_bench {
namespace {

/// Drives new operands, and returns the expected result.
std::vector<std::uint32_t> offer(Lockstep& bench, Random& random) {
  const auto format = static_cast<AluFormat>(bench.below(4));
  const auto operation = bench.chance(0.5) ? kSum : static_cast<AluOperation>(bench.below(6));
  bench["format_i"].set(format);
  bench["operation_i"].set(operation);
  std::vector<std::uint32_t> result;
  for (int word = 0; word < bench.parameter("Words"); ++word) {
    const auto [a, b] = alu_operands(format, random);
    bench["a_i"].set_field(word, 32, a);
    bench["b_i"].set_field(word, 32, b);
    result.push_back(alu_result(format, operation, a, b));
  }
  return result;
}

/// The format and the operation change on every cycle, and both ends stall.
void stimulate(Lockstep& bench) {
  Random random(bench.below(UINT64_MAX), "operands");
  std::deque<std::vector<std::uint32_t>> awaited;
  while (bench.next_cycle()) {
    if (bench.was_reset()) awaited.clear();
    const bool offers = bench.sometimes(0);
    const bool takes = bench.sometimes(1);
    const std::vector<std::uint32_t> result = offer(bench, random);
    bench["operands_valid_i"].set(offers);
    bench["result_ready_i"].set(takes);
    bench.settle();

    if (takes && bench["result_valid_o"].get() != 0) {
      bench.require(!awaited.empty(), "a result has operands");
      int word = 0;
      for (const std::uint32_t expected : awaited.front()) {
        bench.require(bench["result_o"].field(word++, 32) == expected, "the host has that result");
      }
      awaited.pop_front();
    }
    const bool is_ready = bench["operands_ready_o"].get() != 0;
    if (offers && is_ready) awaited.push_back(result);
    bench.require(awaited.size() <= 3, "no result is lost");
    bench.cover("a full pipeline that stalls", awaited.size() == 3 && !is_ready);
  }
}

const Bench<rtl::ReductionAlu, WEFT_REDUCTION_ALU_VARIANTS> kBench(
    "reduction_alu", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.operands_valid_i, b.operands_ready_o, b.format_i,
                      b.operation_i, b.a_i, b.b_i, b.result_valid_o, b.result_ready_i, b.result_o);
    });

}  // namespace
}  // namespace weft::test::reduction_alu_bench
