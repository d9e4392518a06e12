// Tests that apply only to the reduction ALU and the DMA engine.

#include "bare_scenario.hpp"

namespace weft {
namespace {

TEST(RtlAlu, AgreesInEachFormatAndOperator) {
  const Bare bare("reduction_alu");
  const auto agrees = [&](const char* type, const char* op) {
    const test::Run result =
        bare.with("auto", "shadow",
                  fmt::format("--set traffic.gradients.size=4004B --set traffic.gradients.type={} "
                              "--set traffic.gradients.operator={}",
                              type, op));
    EXPECT_EQ(result.exit_status, 0) << type << op << result.out << result.err;
    EXPECT_GT(result["rtl.cycles"], 7 * 500);
  };
  for (const char* type : {"int32", "float32", "bfloat16", "float16"}) {
    for (const char* op : {"sum", "min", "max"}) agrees(type, op);
  }
  for (const char* op : {"and", "or", "xor"}) agrees("uint8", op);
}

// One ALU flushes subnormal sums to zero, and the other zeroes infinities and NaNs.
TEST(RtlAlu, FailsItsScenarioIfItMishandlesSpecialValues) {
  const Bare bare("reduction_alu");
  for (const char* design : {"flushing_alu", "finite_alu"}) {
    const test::Run replaced = bare.with(design, "replace");
    EXPECT_EQ(replaced.exit_status, 1) << design;
    EXPECT_GT(replaced["data.wrong_bytes"], 0) << design;
    const test::Run shadowed = bare.with(design, "shadow");
    EXPECT_EQ(shadowed.exit_status, 1) << design;
    EXPECT_GT(shadowed["rtl.mismatches"], 0) << design;
  }
}

TEST(RtlAlu, RefusesWhatItWasNotBuiltFor) {
  const Bare bare("reduction_alu");
  const auto complaint = [&](const char* flags) { return bare.with("auto", "shadow", flags).err; };
  EXPECT_THAT(complaint("--set traffic.gradients.type=int16"), HasSubstr("no sum of int16"));
  EXPECT_THAT(complaint("--set switch.reduction.width=12B"), HasSubstr("8 B at a time"));
  EXPECT_THAT(complaint("--set switch.reduction.depth=2"), HasSubstr("takes 3 cycles"));
}

TEST(RtlDmaEngine, AgreesUnderOtherSettings) {
  const Bare bare("dma_engine");
  for (const char* flags : {"--set hca.pcie.tags=1", "--set hca.pcie.tags=1024",
                            "--set hca.pcie.max_read_request=4KiB --set link.mtu=9000B",
                            "--set hca.pcie.max_read_request=128B --set hca.doorbell.batch=16"}) {
    const test::Run result = bare.with("auto", "shadow", flags);
    EXPECT_EQ(result.exit_status, 0) << flags << result.out << result.err;
    EXPECT_GT(result["rtl.cycles"], 20'000);
  }
}

TEST(RtlDmaEngine, RefusesMoreTagsThanItHas) {
  const Bare bare("dma_engine");
  const auto complaint = [&](const char* flags) { return bare.with("auto", "shadow", flags).err; };
  EXPECT_THAT(complaint("--set hca.pcie.tags=1025"), HasSubstr("Tags = 1024"));
  EXPECT_THAT(complaint("--set hca.pcie.tags=unlimited"), HasSubstr("set hca.pcie.tags"));
}

}  // namespace
}  // namespace weft
