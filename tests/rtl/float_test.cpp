#include <deque>

#include <gtest/gtest.h>

#include <weft/pins/design.hpp>
#include <weft/rtl/float_unit.hpp>

#include "host_arithmetic.hpp"

namespace weft::test {
namespace {

constexpr int kWords = 4'000'000;

/// Counts the special cases that the operands have produced, so that a test cannot pass on easy
/// numbers alone.
struct Tally {
  int subnormals = 0;
  int overflows = 0;
  int nans = 0;
  int zeros = 0;

  void note(const HostFloat& host, std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
    const std::uint32_t magnitude = sum & (host.sign() - 1);
    const bool were_finite = std::isfinite(host.value_of(a) + host.value_of(b));
    subnormals += magnitude != 0 && magnitude < host.hidden() ? 1 : 0;
    overflows += magnitude == host.infinity() && were_finite ? 1 : 0;
    nans += magnitude > host.infinity() ? 1 : 0;
    zeros += magnitude == 0 ? 1 : 0;
  }
};

template <class Unit>
void expect_systemc_sums(AluFormat format) {
  const HostFloat host = HostFloat::of(format);
  Random random(1, "systemc");
  Tally tally;
  for (int pair = 0; pair < kWords; ++pair) {
    const auto [a, b] = host.operands(random);
    const std::uint32_t sum = Unit::round(Unit::add(Unit::align(a, b))).to_uint();
    ASSERT_EQ(sum, host.sum(a, b)) << std::hex << a << " + " << b;
    tally.note(host, a, b, sum);
  }
  EXPECT_GT(std::min({tally.subnormals, tally.overflows, tally.nans, tally.zeros}), 5'000);
}

void expect_verilog_sums(AluFormat format) {
  const auto alu = Design::named("reduction_alu_word").instantiate();
  const auto pin = [&](const char* name) { return *alu->find_pin(name); };
  const Pin clock = pin("clk_i");
  const Pin a_pin = pin("a_i");
  const Pin b_pin = pin("b_i");
  const Pin result = pin("result_o");
  for (const char* name : {"rst_ni", "operands_valid_i", "result_ready_i"}) pin(name).set(1);
  pin("format_i").set(format);
  pin("operation_i").set(kSum);

  constexpr std::size_t kStages = 3;
  Random random(1, "verilog");
  std::deque<std::array<std::uint32_t, 2>> in_flight;
  for (int compared = 0; compared < kWords;) {
    in_flight.push_back(alu_operands(format, random));
    a_pin.set(in_flight.back()[0]);
    b_pin.set(in_flight.back()[1]);
    for (const unsigned level : {0, 1}) {
      clock.set(level);
      alu->evaluate();
    }
    if (in_flight.size() < kStages) continue;
    const auto [a, b] = in_flight.front();
    in_flight.pop_front();
    ASSERT_EQ(result.get(), alu_result(format, kSum, a, b)) << std::hex << a << " + " << b;
    ++compared;
  }
}

TEST(FloatAdder, SystemCFloat32MatchesTheHost) { expect_systemc_sums<rtl::Float32Unit>(kFloat32); }
TEST(FloatAdder, SystemCFloat16MatchesTheHost) { expect_systemc_sums<rtl::Float16Unit>(kFloat16); }
TEST(FloatAdder, SystemCBfloat16MatchesTheHost) {
  expect_systemc_sums<rtl::Bfloat16Unit>(kBfloat16);
}

TEST(FloatAdder, VerilogFloat32MatchesTheHost) { expect_verilog_sums(kFloat32); }
TEST(FloatAdder, VerilogFloat16MatchesTheHost) { expect_verilog_sums(kFloat16); }
TEST(FloatAdder, VerilogBfloat16MatchesTheHost) { expect_verilog_sums(kBfloat16); }

}  // namespace
}  // namespace weft::test
