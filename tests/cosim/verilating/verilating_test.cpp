// The models that weft_verilate builds from the designs of this folder.

#include <filesystem>

#include <gtest/gtest.h>

#include <weft/pins/design.hpp>

namespace weft {
namespace {

std::filesystem::path folder_of(const std::string& design) {
  return WEFT_VERILATED_DIR "/weft_rtl_" + design;
}

Pin port_of(Instance& instance, const std::string& name) {
  const Pin* pin = instance.find_pin(name);
  if (pin == nullptr) throw std::out_of_range("there is no pin " + name);
  return *pin;
}

void tick(Instance& instance) {
  for (const int level : {0, 1}) {
    port_of(instance, "clk").set(level);
    instance.evaluate();
  }
}

TEST(Verilating, ALargeDesignIsSplitAndRuns) {
  for (const char* unit : {"cycle_1.cpp", "startup_0.cpp"})
    EXPECT_FALSE(std::filesystem::is_empty(folder_of("large") / unit)) << unit;

  const Design& design = Design::named("large");
  const auto stages = static_cast<std::uint64_t>(design.find_parameter("Stages").value_or(0));
  const auto rtl = design.instantiate();
  port_of(*rtl, "value_i").set(7);
  for (std::uint64_t cycle = 1; cycle < stages; ++cycle) tick(*rtl);
  EXPECT_EQ(port_of(*rtl, "value_o").get(), stages * (stages + 1) / 2 - 1);  // all but stage 1
  tick(*rtl);
  EXPECT_EQ(port_of(*rtl, "value_o").get(), 7 + stages * (stages + 1) / 2);
}

TEST(Verilating, TheLaterOfTwoWritesWinsOrTheBuildHasWarned) {
  const auto rtl = Design::named("write_order").instantiate();
  for (const char* name : {"first_i", "second_i"}) port_of(*rtl, name).set(1);
  port_of(*rtl, "value_i").set(7);
  tick(*rtl);
  const bool has_warned =
      std::filesystem::exists(folder_of("write_order") / "model/suspect_arrays.txt");
  EXPECT_EQ(port_of(*rtl, "value_o").get() != 7, has_warned);
}

TEST(Verilating, OnlyTheStartUpCodeIsUnoptimised) {
  const auto rtl = Design::named("large").instantiate();
  tick(*rtl);
  EXPECT_EQ(port_of(*rtl, "start_is_optimised_o").get(), 0U);
  EXPECT_EQ(port_of(*rtl, "cycle_is_optimised_o").get(), 1U);
}

TEST(Verilating, HugeStartUpLoopsStayLoops) {
  // If the loops were unrolled, they would make 32 x 32 statements of 20,000 B each.
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder_of("large") / "model"))
    bytes += file.path().extension() == ".cpp" ? file.file_size() : 0;
  EXPECT_LT(bytes, 32U * 32 * 20'000);

  const auto rtl = Design::named("large").instantiate();
  rtl->evaluate();
  EXPECT_EQ(port_of(*rtl, "sum_o").get(), (31U * 32 / 2) * (31 * 32 / 2));
}

TEST(Verilating, ASmallDesignIsOneUnit) {
  for (const char* unit :
       {"cycle_1.cpp", "cycle_2.cpp", "cycle_3.cpp", "startup_0.cpp", "startup_1.cpp"})
    EXPECT_TRUE(std::filesystem::is_empty(folder_of("arrays") / unit)) << unit;
}

TEST(Verilating, EachElementOfAnUnpackedPortIsAPin) {
  const auto rtl = Design::named("arrays").instantiate();
  EXPECT_EQ(rtl->pins().size(), 4U + 4 + 3 + 3 + 2);
  const Pin wide = port_of(*rtl, "wide_i[3]");
  EXPECT_TRUE(wide.is_input());
  EXPECT_EQ(wide.width(), 512);
  EXPECT_FALSE(port_of(*rtl, "falling_o[-1]").is_input());
  EXPECT_EQ(port_of(*rtl, "rising_i[1]").width(), 8);

  wide.set_field(63, 8, 0x0f);
  for (const int index : {1, 2, 3})
    port_of(*rtl, "rising_i[" + std::to_string(index) + "]").set(0x10 + index);
  rtl->evaluate();
  EXPECT_EQ(port_of(*rtl, "wide_o[0]").field(63, 8), 0xf0U);
  EXPECT_EQ(port_of(*rtl, "wide_o[3]").field(63, 8), 0xffU);
  EXPECT_EQ(port_of(*rtl, "falling_o[-1]").get(), 0x11U);
  EXPECT_EQ(port_of(*rtl, "falling_o[0]").get(), 0x12'0000U);
  EXPECT_EQ(port_of(*rtl, "falling_o[1]").get(), 0x13'0000'0000U);
}

TEST(Verilating, ParametersMayBeSizedNumbersAndStrings) {
  const Design& design = Design::named("arrays");
  EXPECT_EQ(design.find_parameter("Address"), 0x0200'0000'00fe);
  EXPECT_EQ(design.find_parameter("Label"), std::nullopt);
  const auto rtl = design.instantiate();
  rtl->evaluate();
  EXPECT_EQ(port_of(*rtl, "address_o").get(), 0x0200'0000'00feU);
  EXPECT_EQ(port_of(*rtl, "labelled_o").get(), 1U);
}

TEST(Verilating, ANetlistKeepsTheGivenParametersThatAreNumbers) {
  const decltype(Design::parameters) numbers{
      {"Address", 0x200}, {"Count", 10}, {"Mask", 6}, {"Less", -3}};
  EXPECT_EQ(Design::named("arrays_netlist").parameters, numbers);
}

TEST(Verilating, APatternMapsThePortsThatNoOtherPairDoes) {
  const Design& design = Design::named("arrays");
  const decltype(Design::aliases) expected{{"mac", "address_o"},
                                           {"lane_i[1]", "wide_i[0]"},
                                           {"lane_i[2]", "rising_i[2]"},
                                           {"lane_i[3]", "rising_i[3]"},
                                           {"labelled_out", "labelled_o"},
                                           {"falling_out[-1]", "falling_o[-1]"},
                                           {"falling_out[0]", "falling_o[0]"},
                                           {"falling_out[1]", "falling_o[1]"},
                                           {"wide_out[0]", "wide_o[0]"},
                                           {"wide_out[1]", "wide_o[1]"},
                                           {"wide_out[2]", "wide_o[2]"},
                                           {"wide_out[3]", "wide_o[3]"}};
  EXPECT_EQ(design.aliases, expected);
  EXPECT_EQ(design.alias_patterns.at("lane_i[2]"), "lane_*=rising_*");
  EXPECT_EQ(design.alias_patterns.count("mac"), 0U);
}

}  // namespace
}  // namespace weft
