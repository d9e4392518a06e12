#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text_file.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(Settings, GivenBeatsPresetBeatsDefault) {
  Settings settings;
  EXPECT_EQ(settings.text("switch.buffer.cell"), "256B");
  settings.set("switch.preset", "Tomahawk5");
  EXPECT_EQ(settings.text("switch.buffer.cell"), "254B");
  settings.set("switch.buffer.cell", "80B");
  EXPECT_EQ(settings.text("switch.buffer.cell"), "80B");
}

TEST(Settings, DefaultsFollowTheProtocol) {
  const Settings settings = settings_of({{"fabric.protocol", "infiniband"}});
  EXPECT_EQ(settings.text("switch.architecture"), "input_voq");
  EXPECT_EQ(settings.text("switch.routing.policy"), "static");
  EXPECT_EQ(settings.text("hca.congestion"), "none");
}

TEST(Settings, SuggestsTheKeyThatWasMeant) {
  const auto suggestion = [](const char* key) {
    return error_of([&] { Settings().set(key, "1"); });
  };
  EXPECT_THAT(suggestion("switch.bufer.size"), HasSubstr("did you mean switch.buffer.size?"));
  EXPECT_THAT(suggestion("traffic.big.sender"), HasSubstr("did you mean traffic.big.senders?"));
  EXPECT_THAT(suggestion("switch.buffer.headroom"), HasSubstr("did you mean switch.pfc.headroom?"));
  EXPECT_THAT(suggestion("switch.pfc"), HasSubstr("it is a table"));
}

TEST(Settings, RefusesAKeyWithNoEffect) {
  const Settings settings = settings_of({{"switch.crossbar.speedup", "2"}});
  EXPECT_THAT(error_of([&] { settings.check_effects(); }),
              HasSubstr("no effect while switch.architecture is shared_buffer"));
}

TEST(Settings, ALaterLayerMayTurnABlockOff) {
  Settings settings = settings_of({{"switch.ecn.kmin", "1KB"}});
  settings.begin_layer();
  settings.set("switch.ecn.enabled", "false");
  ASSERT_EQ(settings.check_effects().size(), 1);
  EXPECT_EQ(settings.check_effects().front().where, "switch.ecn.kmin");
}

TEST(Settings, LengthAndDelayReplaceEachOtherOnlyAcrossLayers) {
  Settings settings = settings_of({{"link.delay", "1us"}});
  settings.begin_layer();
  settings.set("link.length", "9m");
  EXPECT_EQ(settings.text("link.delay"), "auto");
  settings.set("link.delay", "2us");
  EXPECT_THAT(error_of([&] { settings.check_effects(); }), HasSubstr("link.length has no effect"));
}

TEST(Declarations, EveryDefaultConditionAndPresetValueIsValid) {
  const auto check = [](const std::string& key, const std::string& text) {
    EXPECT_EQ(error_of([&] { declarations().at(key).normalise(text); }), "") << key;
  };
  for (const auto& [key, declaration] : declarations()) {
    if (!declaration.default_text.empty()) check(key, declaration.default_text);
    for (const auto& other : declaration.all_other_defaults()) check(key, other.second);
    for (const Condition& condition : declaration.all_conditions()) {
      for (const std::string& value : condition.all_values()) check(condition.key, value);
    }
  }
  for (const Preset& preset : presets()) {
    for (const PresetValue& value : preset.values) check(value.key, value.text);
  }
}

TEST(RowReader, CountsLinesThroughBlanksAndComments) {
  RowReader rows("f", "\n# note\n 1\t2  # more\n\n3");
  ASSERT_TRUE(rows.next());
  EXPECT_THAT(rows.fields(), ElementsAre("1", "2"));
  ASSERT_TRUE(rows.next());
  EXPECT_EQ(rows.origin().text(), "f:5");
  EXPECT_FALSE(rows.next());
}

}  // namespace weft
