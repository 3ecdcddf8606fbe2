#include "tb/observe/waveform/wave_layout.hpp"

#include <array>

#include <gmock/gmock.h>

#include "tb/observe/waveform/save_file.hpp"
#include "tb/observe/waveform/wave_writer.hpp"
#include "tb/tests/support/sandbox.hpp"
#include "tb/tests/support/vcd.hpp"

namespace ssdtlm::test {
namespace {

TEST(WaveLayout, OrdersScopesAsAReaderCounts) {
  WaveLayout layout;
  for (const char* path : {"host.slots", "channel10.busy", "channel2.busy", "channel2.waiting"})
    layout.declare({path});
  std::vector<std::string> scopes;
  for (const WaveScope& scope : layout.top().scopes) scopes.push_back(scope.name);
  EXPECT_THAT(scopes, testing::ElementsAre("channel2", "channel10", "host"));
}

TEST(WaveLayout, APluginsNamesStayNames) {
  constexpr auto states = std::to_array<std::string_view>({"", "on $end", "?red?\nhot"});
  WaveLayout layout;
  layout.declare({"my ftl./mode[0] $end\n", states});

  const Sandbox sandbox;
  const auto writer = open_vcd(sandbox.path("w.vcd"), layout);
  writer->write(std::to_array<WaveChange>({{Time{0}, 1, 0}, {Time{5}, 2, 0}}));
  OutputSet files;
  writer->commit(Time{9}, files);
  SaveFile(sandbox.path("w.vcd"), layout, {}).commit(Time{9}, files);
  files.publish();

  const std::string path = "drive.my_ftl._mode_0___end_";
  EXPECT_EQ(Vcd(sandbox.read("w.vcd")).signals.at(path),
            (std::vector<Vcd::Change>{{0, "on__end"}, {5, "_red__hot"}}));
  EXPECT_THAT(sandbox.read("w.gtkw"), testing::HasSubstr(" (1)" + path + "[1:0]\n"));
  EXPECT_THAT(sandbox.read("w.filters/" + path + ".txt"), testing::EndsWith("?_red__hot\n"));
}

}  // namespace
}  // namespace ssdtlm::test
