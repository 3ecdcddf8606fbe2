#include "hw/base/settings/settings.hpp"

#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sample_settings.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string refusal_to_set(std::string_view key, std::string_view text) {
  return refusal_of([&] { Settings().set(key, text); });
}

TEST(Settings, EachKindIsReadAsItsType) {
  Settings settings;
  EXPECT_EQ(settings.get(sample::lanes), 4U);
  settings.set("sample.enabled", "on");
  settings.set("sample.lanes", "1e1");
  settings.set("sample.share", "0.125");
  settings.set("sample.colour", " green ");
  settings.set("sample.label", " kept as it is ");
  settings.set("sample.timing.delay", "2ns");
  settings.set("sample.room", "1KiB");
  EXPECT_TRUE(settings.get(sample::enabled));
  EXPECT_EQ(settings.get(sample::lanes), 10U);
  EXPECT_EQ(settings.get(sample::share), 0.125);
  EXPECT_EQ(settings.get(sample::colour), "green");
  EXPECT_EQ(settings.get(sample::label), " kept as it is ");
  EXPECT_EQ(settings.get(sample::delay), Time{2000});
  EXPECT_EQ(settings.get(sample::room), 1024U);
}

TEST(Settings, AListMayBeSpelledAsInJson) {
  for (const char* text : {"1ns,2ns", "[1ns, 2ns]", R"(["1ns", "2ns"])"}) {
    Settings settings;
    settings.set("sample.timing.steps", text);
    EXPECT_THAT(settings.get(sample::steps), ElementsAre(Time{1000}, Time{2000})) << text;
  }
}

TEST(Settings, ARangeIncludesItsEnds) {
  Settings settings;
  EXPECT_NO_THROW(settings.set("sample.lanes", "1"));
  EXPECT_NO_THROW(settings.set("sample.lanes", "64"));
  EXPECT_EQ(refusal_to_set("sample.lanes", "0"), "sample.lanes: '0' is below the least value, 1");
  EXPECT_THAT(refusal_to_set("sample.lanes", "65"), HasSubstr("above the greatest value, 64"));
  EXPECT_THAT(refusal_to_set("sample.timing.delay", "1001ms"), HasSubstr("greatest value, 1s"));
}

TEST(Settings, AZeroWordStandsOutsideTheRange) {
  EXPECT_EQ(Settings().get(sample::room), 0U);
  EXPECT_THAT(refusal_to_set("sample.room", "0B"), HasSubstr("512B (or 'auto')"));
}

TEST(Settings, AValueOfTheWrongKindIsRefused) {
  for (const char* text : {"1.5", "-1", "4 lanes", "", "1e30"}) {
    EXPECT_THAT(refusal_to_set("sample.lanes", text), HasSubstr("not a whole number")) << text;
  }
  EXPECT_THAT(refusal_to_set("sample.share", "nan"), HasSubstr("not a number"));
  EXPECT_THAT(refusal_to_set("sample.enabled", "maybe"), HasSubstr("neither true nor false"));
  EXPECT_THAT(refusal_to_set("sample.colour", "gren"), HasSubstr("did you mean 'green'"));
}

TEST(Settings, AWordMayHaveAnyLetterCase) {
  EXPECT_EQ(find_setting("sample.colour").parse("GREEN"), SettingValue("green"));
  EXPECT_EQ(find_setting("sample.enabled").parse("True"), SettingValue(true));
}

TEST(Settings, AChangeThatNobodyReadsHasNoEffect) {
  Settings settings;
  settings.set("sample.lanes", "8");
  settings.set("sample.share", "0.50");
  EXPECT_EQ(settings.value("sample.lanes"), SettingValue(std::uint64_t{8}));
  EXPECT_THAT(settings.without_effect(), ElementsAre("sample.lanes"));

  EXPECT_EQ(Settings(settings).get(sample::lanes), 8U);
  EXPECT_THAT(settings.without_effect(), IsEmpty());
}

TEST(Settings, AKeyIsDeclaredOnce) {
  EXPECT_THROW(declare_setting({.key = "sample.lanes"}, SettingKind::count), std::logic_error);
}

TEST(Settings, EveryDeclarationIsSound) {
  for (const auto& [key, spec] : declared_settings()) {
    SCOPED_TRACE(key);
    const SettingValue initial = spec.parse(spec.initial);
    EXPECT_EQ(spec.parse(spec.format(initial)), initial);
    EXPECT_THAT(spec.description, testing::EndsWith("."));
    const auto inner = declared_settings().lower_bound(key + '.');
    EXPECT_TRUE(inner == declared_settings().end() || !inner->first.starts_with(key + '.'))
        << "a key cannot be both a setting and a group";
  }
}

}  // namespace
}  // namespace ssdtlm::test
