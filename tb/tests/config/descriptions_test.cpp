#include <regex>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tb/app/config/settings_reference.hpp"
#include "tb/app/config/settings_schema.hpp"
#include "tb/tests/support/sample_settings.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

nlohmann::json schema_at(const std::string& pointer) {
  return nlohmann::json(settings_schema()).at(nlohmann::json::json_pointer(pointer));
}

TEST(SettingsSchema, ACountHasItsRangeAndDefault) {
  EXPECT_EQ(schema_at("/properties/sample/properties/lanes"), nlohmann::json::parse(R"(
    {"description": "A count.", "default": 4, "type": "integer", "minimum": 1, "maximum": 64})"));
  EXPECT_EQ(schema_at("/properties/sample/additionalProperties"), false);
}

TEST(SettingsSchema, EveryDottedKeyRefersToItsDeclaration) {
  const nlohmann::ordered_json schema = settings_schema();
  for (const auto& [key, spec] : declared_settings()) {
    nlohmann::ordered_json entry = schema.at("properties").at(key);
    if (entry.contains("$ref")) {
      entry = schema.at(nlohmann::json::json_pointer(entry["$ref"].get<std::string>().substr(1)));
    }
    EXPECT_THAT(entry.at("description").get<std::string>(), testing::StartsWith(spec.description));
  }
}

TEST(SettingsSchema, ATimeNeedsItsUnit) {
  const std::regex pattern(
      schema_at("/properties/sample/properties/timing/properties/delay/pattern")
          .get<std::string>());
  for (const char* text : {"75us", "3.8 ms", "0"}) EXPECT_TRUE(std::regex_search(text, pattern));
  for (const char* text : {"75", "75uz", "us"}) EXPECT_FALSE(std::regex_search(text, pattern));
}

TEST(SettingsReference, EachSettingIsARowOfItsGroup) {
  const std::string page = settings_reference();
  const std::size_t start = page.find("## `sample`");
  const std::string section = page.substr(start, page.find("\n## ", start) - start);
  EXPECT_THAT(section, HasSubstr("| `sample.lanes` | count | `4` | 1 to 64 | A count. |\n"));
  EXPECT_THAT(section, HasSubstr("| `sample.room` | size | `auto` | at least 512B, or auto |"));
  EXPECT_THAT(section, HasSubstr("| choice | `red` | red, green |"));
  EXPECT_THAT(section, HasSubstr(R"(| A\|B. |)"));
}

}  // namespace
}  // namespace ssdtlm::test
