#include "tb/app/config/settings_file.hpp"

#include <nlohmann/json.hpp>

#include "hw/base/random.hpp"
#include "tb/app/config/presets.hpp"
#include "tb/app/config/settings_json.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/sample_settings.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SettingsFile : public testing::Test, public Sandbox {
 protected:
  [[nodiscard]] Settings load(const std::string& bytes) const {
    Settings settings;
    apply_config(settings, write("drive.json", bytes));
    return settings;
  }

  [[nodiscard]] std::string refusal(const std::string& bytes) const {
    return refusal_of([&] { return load(bytes); });
  }

  static std::string utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const unsigned unit : text) {
      bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
      bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
    }
    return bytes;
  }
};

TEST_F(SettingsFile, KeysAreNestedDottedOrBoth) {
  const Settings settings = load(R"(// A drive
    { "$schema": "ssdtlm.schema.json",
      "sample": {"lanes": 8, /* in between */ "timing.delay": "3ns", "label": " a // b "},
      "sample.timing": {"steps": ["1ns", "2ns"]},
      "sample": {"enabled": true},
      "seed": 18446744073709551615 })");
  EXPECT_EQ(settings.get(sample::lanes), 8U);
  EXPECT_EQ(settings.get(sample::delay), Time{3000});
  EXPECT_EQ(settings.get(sample::label), " a // b ");
  EXPECT_THAT(settings.get(sample::steps), ElementsAre(Time{1000}, Time{2000}));
  EXPECT_TRUE(settings.get(sample::enabled));
  EXPECT_EQ(settings.get(seed_setting), 18446744073709551615U);
}

TEST_F(SettingsFile, EveryCommonEncodingIsRead) {
  const std::u16string text = u"// note\r\n{\"sample.label\": \"é😀\"}\r\n";
  for (const std::string& bytes :
       {std::string("\xef\xbb\xbf// note\r{\"sample.label\": \"é😀\"}"), utf16(text, false),
        utf16(text, true), utf16(u"\ufeff" + text, false), utf16(u"\ufeff" + text, true)}) {
    EXPECT_EQ(load(bytes).get(sample::label), "é😀");
  }
}

TEST_F(SettingsFile, WhatIsNotTextIsRefused) {
  EXPECT_THAT(refusal(std::string("{} \0{", 5)), HasSubstr("not text"));
  EXPECT_THAT(refusal(utf16(u"{}", false) + ' '), HasSubstr("cut off"));
  EXPECT_THAT(refusal(utf16(u"{\xd800}", false)), HasSubstr("damaged"));
}

TEST_F(SettingsFile, AnErrorNamesTheLineWhateverEndsIt) {
  for (const char* bytes : {"{\n\n\"sample.lanes\": 0\n}", "{\r\n\r\n\"sample.lanes\": 0\r\n}",
                            "{\r\r\"sample.lanes\": 0\r}"}) {
    EXPECT_THAT(refusal(bytes), HasSubstr("drive.json:3: sample.lanes: '0' is below"));
  }
}

TEST_F(SettingsFile, AKeyGivenTwiceIsRefusedInEitherSpelling) {
  EXPECT_THAT(refusal("{\"sample\": {\"lanes\": 1},\n\"sample.lanes\": 2}"),
              HasSubstr(":2: 'sample.lanes' is given twice, first on line 1"));
}

TEST_F(SettingsFile, AWrongShapeIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {" \n", "the file is empty"},
      {"[]", "settings are a JSON object"},
      {"7", "settings are a JSON object"},
      {R"({"sample": 1})", "'sample' is a group of settings"},
      {R"({"seed": {}})", "seed takes no object"},
      {R"({"seed": [1]})", "seed takes one value"},
      {R"({"seed": null})", "seed: null is not a value"},
      {R"({"seed": -1})", "seed: '-1' is not a whole number"},
      {R"({"sample.timing.steps": []})", "the list is empty"},
      {R"({"sample.timing.steps": [["1us"]]})", "no list within a list"},
      {R"({"sample.timing.steps": [{}]})", "takes no object"},
      {R"({"seed": 1, })", "no comma before '}'"},
      {R"({"sample.timing.delay": 75us})", "a value with a unit stands in quotes"},
      {"{\n  seed: 1\n}", ":2: not valid JSON at 'seed: 1'"},
      {R"({"seed": 1} {"seed": 2})", "expected end of input"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
}

TEST_F(SettingsFile, AFileCutOffAnywhereIsRefused) {
  const std::string whole = R"({"sample": {"enabled": true, /* c */ "timing.steps": ["1us"]}})";
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("cut off")) << size;
  }
}

TEST_F(SettingsFile, SizeAndNestingHaveLimits) {
  std::string text = R"({"seed": 5})";
  text.resize(max_settings_file_size, ' ');
  EXPECT_EQ(load(text).get(seed_setting), 5U);
  EXPECT_THAT(refusal(text + ' '), HasSubstr("at most 1 MiB"));

  std::string nested;
  for (int level = 0; level < 100'000; ++level) nested += R"({"a":)";
  EXPECT_THAT(refusal(nested), HasSubstr("nested at most 16 deep"));
}

TEST_F(SettingsFile, AFolderMustHoldResults) {
  Settings settings;
  EXPECT_THAT(refusal_of([&] { apply_config(settings, path("")); }),
              HasSubstr("results.json': No such file"));
}

TEST_F(SettingsFile, WrittenSettingsReadBackUnchanged) {
  std::vector<Settings> originals{load(R"({"sample": {"share": 0.1234567890123456, "label": "\"",
    "room": "1000B", "timing": {"delay": "1000001ps", "steps": ["1ms", "0.5us"]}}})")};
  for (const std::string& name : Registry<Preset>::names()) {
    apply_config(originals.emplace_back(), name);
  }
  for (const Settings& original : originals) {
    const Settings copy = load(to_json(original).dump());
    for (const auto& [key, spec] : declared_settings()) {
      EXPECT_EQ(copy.value(key), original.value(key)) << key;
    }
  }
}

}  // namespace
}  // namespace ssdtlm::test
