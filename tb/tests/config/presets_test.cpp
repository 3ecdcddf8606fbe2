#include "tb/app/config/presets.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>

#include <gmock/gmock.h>

namespace ssdtlm::test {
namespace {

TEST(Presets, EveryShippedFileIsEmbeddedAsItIs) {
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SSDTLM_SOURCE_DIR "/configs")) {
    if (entry.path().extension() != ".json") continue;
    ++files;
    std::ifstream file(entry.path());
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const Preset& preset = Registry<Preset>::find(entry.path().stem().string());
    EXPECT_EQ(preset.text, text);
    EXPECT_THAT(text, testing::StartsWith("// " + preset.description + '\n'));
  }
  EXPECT_EQ(Registry<Preset>::all().size(), files);
}

}  // namespace
}  // namespace ssdtlm::test
