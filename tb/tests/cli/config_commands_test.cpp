#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tb/tests/support/sample_settings.hpp"
#include "tb/tests/support/sandbox.hpp"

namespace ssdtlm::test {
namespace {

using testing::HasSubstr;

class ConfigCommands : public testing::Test, public Sandbox {
 protected:
  [[nodiscard]] Outcome show(std::vector<std::string> options) const {
    options.insert(options.begin(), {"config", "show"});
    return ssdtlm(options);
  }

  [[nodiscard]] nlohmann::json shown(const std::vector<std::string>& options) const {
    const Outcome outcome = show(options);
    EXPECT_EQ(outcome.err, "");
    return nlohmann::json::parse(outcome.out);
  }

  [[nodiscard]] std::string refusal(const std::vector<std::string>& options) const {
    const Outcome outcome = show(options);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }
};

TEST_F(ConfigCommands, LaterFilesOverrideEarlierOnesAndSetOverridesAll) {
  write("a.json", R"({"seed": 2, "sample": {"lanes": 2, "share": 0.25}})");
  write("b.json", R"({"seed": 3, "sample.lanes": 3})");
  const nlohmann::json settings = shown({"--set", "seed=4", "-c", "a.json", "-c", "b.json"});
  EXPECT_EQ(settings.at("seed"), 4);
  EXPECT_EQ(settings.at("sample").at("lanes"), 3);
  EXPECT_EQ(settings.at("sample").at("share"), 0.25);
  EXPECT_EQ(settings.at("sample").at("colour"), "red");
}

TEST_F(ConfigCommands, AShorthandSetsItsKey) {
  EXPECT_EQ(shown({"--ftl", "page"}).at("ftl").at("scheme"), "page");
  EXPECT_THAT(refusal({"--ftl", "pagge"}), HasSubstr("ftl.scheme: 'pagge' is not known"));
}

TEST_F(ConfigCommands, AValueMayHoldAnEqualsSign) {
  EXPECT_EQ(shown({"--set", "sample.label=a=b"}).at("sample").at("label"), "a=b");
}

TEST_F(ConfigCommands, APresetIsFoundFromAnyFolder) {
  EXPECT_EQ(shown({"-c", "tiny"}), shown({"-c", SSDTLM_SOURCE_DIR "/configs/tiny.json"}));
  EXPECT_NE(shown({"-c", "tiny"}), shown({}));
  EXPECT_THAT(refusal({"-c", "tinny"}), HasSubstr("did you mean 'tiny'"));
}

TEST_F(ConfigCommands, AnIncompleteOptionIsRefused) {
  EXPECT_THAT(refusal({"--set", "seed"}), HasSubstr("--set takes KEY=VALUE"));
  EXPECT_THAT(refusal({"--trace", ""}), HasSubstr("--trace has an empty value"));
}

TEST_F(ConfigCommands, AMistypedKeyGetsTheNearestName) {
  EXPECT_THAT(refusal({"--set", "geometry.chanels=4"}),
              HasSubstr("'geometry.chanels'; did you mean 'geometry.channels'?"));
  write("a.json", "{\n\"geometri\": {\n\"channels\": 4}}");
  EXPECT_THAT(refusal({"-c", "a.json"}),
              HasSubstr("a.json:3: unknown setting 'geometri.channels'; did you mean "
                        "'geometry.channels'?"));
}

TEST_F(ConfigCommands, ATimeNeedsAKnownUnit) {
  write("a.json", "{\n\"nand.t_read\": 75}");
  EXPECT_THAT(refusal({"-c", "a.json"}), HasSubstr("a.json:2: nand.t_read: '75' has no unit"));
  EXPECT_THAT(refusal({"--set", "nand.t_read=75uz"}),
              HasSubstr("nand.t_read: '75uz' has the unknown unit 'uz'; use one of ps, ns, us"));
}

TEST_F(ConfigCommands, ACutOffFileIsRefusedWithItsLastLine) {
  write("a.json", "{\n\"sample\": {\n\"lanes\": 4,\n");
  EXPECT_THAT(refusal({"-c", "a.json"}), HasSubstr("a.json:3: the JSON is cut off"));
}

TEST_F(ConfigCommands, AFileStatesItsVersionAndANewerOneIsRefused) {
  EXPECT_EQ(shown({}).at("format_version"), 1);
  write("a.json", R"({"format_version": 1, "seed": 5})");
  EXPECT_EQ(shown({"-c", "a.json"}).at("seed"), 5);
  write("b.json", R"({"format_version": 2, "not.yet.known": 5})");
  EXPECT_THAT(refusal({"-c", "b.json"}),
              HasSubstr("b.json:1: its format_version is '2', and this ssdtlm reads up to 1"));
}

TEST_F(ConfigCommands, TheSchemaAndTheReferenceArePrinted) {
  EXPECT_EQ(nlohmann::json::parse(ssdtlm({"config", "schema"}).out).at("type"), "object");
  EXPECT_THAT(ssdtlm({"config", "reference"}).out, HasSubstr("| `seed` | count | `1` |"));
}

}  // namespace
}  // namespace ssdtlm::test
