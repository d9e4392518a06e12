#include <weft/harness/scenario.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

std::string buffers_with(const std::string& egress_pool_bytes) {
  return R"({ "BUFFER_POOL": { "in": { "size": "8000000", "xoff": "2000000" }, "out": { "size": ")" +
         egress_pool_bytes + R"(" } },
    "BUFFER_PROFILE": {
      "short": { "pool": "[BUFFER_POOL|in]", "size": "1248", "xoff": "96000", "xon_offset": 2496, "dynamic_th": "-2" },
      "long": { "pool": "in", "size": "1248", "xoff": "300000", "dynamic_th": "0" },
      "lossy": { "pool": "in", "size": "0", "static_th": "10" } },
    "BUFFER_PG": { "Ethernet0|3-4": { "profile": "short" }, "Ethernet4|3-4": { "profile": "[BUFFER_PROFILE|short]" },
      "Ethernet8|3-4": { "profile": "long" }, "Ethernet12|3-4": { "profile": "NULL" }, "Ethernet0|0": { "profile": "lossy" } } })";
}

const std::string kQos = R"({
  "PORT_QOS_MAP": { "global": {}, "Ethernet0": { "pfc_enable": "2,5" } },
  "SCHEDULER": { "heavy": { "type": "DWRR", "weight": "15" }, "first": { "type": "STRICT" } },
  "WRED_PROFILE": { "a": { "ecn": "ecn_none" },
    "b": { "ecn": "ecn_all", "green_min_threshold": "100000", "green_max_threshold": "300000", "green_drop_probability": "5" } },
  "QUEUE": { "Ethernet0|1-2": { "scheduler": "heavy", "wred_profile": "b" }, "Ethernet0|7": { "scheduler": "first", "wred_profile": "a" } } })";

Settings imported(const std::string& key, const std::string& json,
                  const std::string& more_toml = "") {
  const Workspace space;
  space.write("f.json", json);
  return Scenario::parse(fmt::format("switch.sonic.{} = 'f.json'\n{}", key, more_toml),
                         space.path() + "/s.toml")
      .settings;
}

std::string import_warnings(const std::string& key, const std::string& json) {
  std::string text;
  for (const Finding& finding : imported(key, json).check_effects()) text += finding.message + "\n";
  return text;
}

}  // namespace

TEST(Sonic, TheCommonestLosslessProfileBecomesTheBuffer) {
  const Settings settings = imported("buffers", buffers_with("10000000"));
  EXPECT_EQ(settings.text("switch.buffer.size"), "10000000");
  EXPECT_EQ(settings.text("switch.buffer.alpha"), "0.25");
  EXPECT_EQ(settings.text("switch.buffer.reserved"), "1248");
  EXPECT_EQ(settings.text("switch.pfc.headroom"), "96000");
  EXPECT_EQ(settings.text("switch.pfc.shared_headroom"), "2000000");
  EXPECT_EQ(settings.text("switch.pfc.xon_offset"), "2496");
  EXPECT_THAT(settings.check_effects().at(0).message, HasSubstr("leave out its xoff"));
  EXPECT_EQ(imported("buffers", buffers_with("8000000")).text("switch.buffer.size"), "8000000");
}

TEST(Sonic, ItsValuesComeBetweenTheScenariosAndThePresets) {
  const Settings settings =
      imported("qos", kQos, "switch.preset = 'tomahawk5'\nswitch.ecn.kmax = '1MB'");
  EXPECT_EQ(settings.text("switch.pfc.priorities"), "[2, 5]");
  EXPECT_EQ(settings.text("switch.ecn.kmin"), "100000");
  EXPECT_EQ(settings.text("switch.ecn.kmax"), "1MB");
  EXPECT_EQ(settings.text("switch.ecn.pmax"), "0.05");
  EXPECT_EQ(settings.text("link.qos.weights"), "[1, 15, 15, 1, 1, 1, 1, 1]");
  EXPECT_EQ(settings.text("link.qos.strict"), "[7]");
}

TEST(Sonic, AWredProfileIsNeverGuessedAt) {
  const auto with = [](const std::string& right, const std::string& wrong) {
    return std::string(kQos).replace(kQos.find(right), right.size(), wrong);
  };
  EXPECT_THAT(error_of([&] { imported("qos", with("ecn_all", "ecn_al")); }),
              HasSubstr("ecn is \"ecn_al\""));
  EXPECT_THAT(error_of([&] { imported("qos", with("green_min_threshold", "green_min_treshold")); }),
              HasSubstr("no green_min_threshold"));
  const Settings off =
      imported("qos", with("\"ecn_all\"", R"("ecn_all", "wred_green_enable": "false")"));
  EXPECT_EQ(off.text("switch.ecn.enabled"), "false");
  EXPECT_THAT(off.check_effects().at(0).message, HasSubstr("ECN is off"));
}

TEST(Sonic, ANameThatIsGivenTwiceIsRefusedWithItsLines) {
  const std::map<std::string, std::string> repeat_in{
      {"{ \"QUEUE\": { \"e|3\": {\n\"size\": \"1\",\n\"size\": \"2\" } } }", "size"},
      {"{ \"QUEUE\": { \"e|3\": {\n\"size\": 1, /* \"x\" */\n\"SIZE\": 1 } } }", "SIZE"},
      {"{ \"QUEUE\": {\n\"e|3\": { \"a\": [{}] },\n\"e|3\"\n: {} } }", "e|3"},
      {"{\n\"QUEUE\": {},\n\"QUEUE\": {} }", "QUEUE"}};
  for (const auto& entry : repeat_in) {
    EXPECT_THAT(error_of([&] { imported("qos", entry.first); }),
                HasSubstr("f.json:3: \"" + entry.second + "\" is given twice, first on line 2"));
  }
}

TEST(Sonic, WhatIsNotUsedIsNamed) {
  EXPECT_EQ(import_warnings("qos", R"({
    "PORT_QOS_MAP": { "e0": { "pfc_enable": "3" } },
    "SCHEDULER": { "capped": { "type": "DWRR", "weight": "9", "pir": "1000", "pbs": "64", "colour": "red" },
                   "spare": { "weight": "2" } },
    "QUEUE": { "e0|3": { "scheduler": "capped" } },
    "PFC_WD": { "e0": { "action": "drop" } }, "BUFFER_PG": {}, "note": "no table" })"),
            R"(not used in its SCHEDULER: field "colour"; key "spare"
tables not used: "note", "PFC_WD" ("action")
only switch.sonic.buffers reads its BUFFER_PG
)");
  EXPECT_THAT(import_warnings("buffers", buffers_with("10000000")),
              HasSubstr("not used in its BUFFER_POOL: key \"out\"\n"));
  EXPECT_EQ(import_warnings("qos", kQos), "");
}

TEST(Sonic, FaultsNameTheFileAndTheCause) {
  const auto error = [](const std::string& key, const std::string& json) {
    return error_of([&] { imported(key, json); });
  };
  EXPECT_THAT(error("qos", "{\n\"QUEUE\": {},\n}"), HasSubstr("f.json:3: this is not valid JSON"));
  EXPECT_THAT(error("buffers", kQos), HasSubstr("switch.sonic.qos"));
  EXPECT_THAT(error("buffers", buffers_with("10,5")), HasSubstr("size is \"10,5\""));
  EXPECT_THAT(error("qos", std::string(100'000, '[')), HasSubstr("limit of 16"));
}

}  // namespace weft
