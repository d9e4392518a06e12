#include "packet_switch_bench.hpp"

namespace weft::test::pipelined_switch_bench {
namespace {

const packet_switch_bench::SwitchBench<WEFT_PIPELINED_SWITCH_VARIANTS> kBench("pipelined_switch",
                                                                              {2, 15});

}  // namespace
}  // namespace weft::test::pipelined_switch_bench
