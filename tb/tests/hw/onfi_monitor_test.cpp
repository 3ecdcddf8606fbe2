// Each rule of the monitor, on time and one picosecond early.

#include "tb/check/monitor/onfi_monitor.hpp"

#include <sstream>

#include <gtest/gtest.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm::test {
namespace {

/// Plays cycles to a monitor of the default drive, and returns its complaint.
///
/// Words: "cs" selects the chip; two hex digits are a command; "a" and "r" are a full and a row
/// address; "i", "o" and "s" are data in, data out and status; "+N" waits N ns; "@N" turns to die
/// N, and "#N" to its plane N. A trailing "!" makes the word a picosecond too short if `early`.
std::string complaint(const std::string& cycles, bool early, bool one_shot = false) {
  Settings settings;
  settings.set("geometry.pages_per_block", "384");
  settings.set("flash.one_shot", one_shot ? "on" : "off");
  for (const char* feature : {"flash.multi_plane", "flash.cache_read", "flash.cache_program"})
    settings.set(feature, "true");
  settings.set("flash.suspend", "both");
  const Geometry geometry(settings);
  Statistics statistics;
  Signals signals;
  RandomStreams random(settings);
  OnfiMonitor monitor({settings, geometry, statistics, signals, random});

  struct Shape {
    BusPhase phase;
    std::uint32_t cycles;
    unsigned ns;
  };
  const std::map<std::string, Shape> shapes{
      {"cs", {BusPhase::chip_select, 0, 20}}, {"a", {BusPhase::address, 5, 125}},
      {"r", {BusPhase::address, 3, 75}},      {"short", {BusPhase::address, 4, 100}},
      {"i", {BusPhase::data_in, 1600, 1000}}, {"o", {BusPhase::data_out, 1600, 1000}},
      {"s", {BusPhase::status, 1, 25}}};
  FlashOp op;
  BusSpan span{.op = &op};
  std::istringstream words(cycles);
  try {
    for (std::string word; words >> word;) {
      const Time cut{word.ends_with('!') && early ? 1U : 0U};
      if (word.ends_with('!')) word.pop_back();
      if (word[0] == '@') {
        span.die.die = static_cast<std::uint32_t>(std::stoul(word.substr(1)));
      } else if (word[0] == '#') {
        op.address.plane = PlaneId{geometry.dies * static_cast<std::uint32_t>(word[1] - '0')};
      } else if (word[0] == '+') {
        span.to += Time{std::stoull(word) * 1000} - cut;
      } else {
        const Shape shape =
            shapes.contains(word) ? shapes.at(word) : Shape{BusPhase::command, 1, 25};
        if (shape.phase == BusPhase::command)
          span.opcode = static_cast<std::uint8_t>(std::stoul(word, nullptr, 16));
        span.phase = shape.phase;
        span.cycles = shape.cycles;
        span.from = span.to;
        span.to += Time{shape.ns * 1000ULL} - cut;
        monitor.write(span);
      }
    }
  } catch (const Fault& fault) {
    const std::string message = fault.what();
    return message.substr(message.find(" ns: ") + 5);
  }
  return "";
}

TEST(OnfiMonitor, CatchesEachDelayOnePicosecondEarly) {
  const std::string sensed = "cs 00 a 30 +100 +55000 +20 ";
  const std::string erasing = "cs 60 r D0 +100 +1000000 ";
  const std::vector<std::pair<std::string, std::string>> rules{
      {"tCS", "cs! 00"},
      {"tWC", "cs 00!"},
      {"tWC", "cs 00 a!"},
      {"tADL", "cs 80 a +150! i"},
      {"data faster than bus.rate", "cs 80 a +150 i!"},
      {"tWB", "cs 00 a 30 +100! 70"},
      {"tWHR", "cs 78 r +80! s"},
      {"tRC", "cs 70 +80 s!"},
      {"tRHW", "cs 70 +80 s +80! @1 cs 00"},
      {"tDBSY", "cs 00 a 32 +100 +500! 00"},
      {"tRR", "cs 00 a 30 +100 +55000 +20! 06"},
      {"tCCS", sensed + "06 a E0 +300! o"},
      {"two phases overlap", "cs 00 a 30 +0! @1 cs"},
      {"a command to a busy die", "cs 00 a 30 +100 +55000! 00"},
      {"a command to a busy die", "cs 80 a +150 i 10 +100 +500000! 00"},
      {"a command to a busy die", "cs 60 r D0 +100 +5000000! 00"},
      {"a command to a busy die", sensed + "00 a 31 +100 +3000! 3F"},
      {"a command to a busy die", "cs 80 a +150 i 15 +100 +12000! 80"},
      {"another kind of command during a cache operation",
       "cs 80 a +150 i 15 +100 +12000 +500000! 00"},
      {"a command to a busy die", erasing + "61 r +100 +50000! 00"},
      {"a command to a busy die", erasing + "61 r +100 +50000 D2 r +100 +10000 +3999800! 00"},
      {"a command to a busy die", "cs A2 00 a 30 +100 +25000! 00"},
      {"a command to a busy die", "cs A2 80 a +150 i 10 +100 +150000! 00"},
      {"a command to a busy die", "cs 36 00 a 30 +100 +44000! 00"},
      {"tRR", "cs 00 a 30 +100 #1 00 a 30 +100 +54725 #0 +20! 06"},
      {"a command to the die while a plane reads", "cs 00 a 30 +100 #1 +55000! 60 r D0"},
  };
  for (const auto& [rule, cycles] : rules) {
    EXPECT_EQ(complaint(cycles, false), "") << cycles;
    EXPECT_EQ(complaint(cycles, true), rule) << cycles;
  }
}

TEST(OnfiMonitor, CatchesEachWrongOrder) {
  const std::string suspended = "cs 60 r D0 +100 61 r +100 +50000 ";
  const std::vector<std::pair<std::string, std::string>> rules{
      {"tCS", "00"},
      {"no sequence begins 0030", "cs 00 30"},
      {"no sequence begins 60a", "cs 60 a"},
      {"an address of the wrong length", "cs 00 short"},
      {"the bus was given up in the middle of a sequence", "cs 00 a cs"},
      {"data output with no read before it", "cs 06"},
      {"a cache read with no read before it", "cs 00 a 31"},
      {"a multi-plane command that ends as another", "cs 00 a 32 +600 60 r D0"},
      {"a nested suspend", suspended + "61 r"},
      {"a program or erase while suspended", suspended + "60 r D0"},
      {"a resume with no suspend before it", "cs D2 r"},
      {"data output with no read before it", "cs 00 a 30 +60000 #1 06"},
      {"a multi-plane read across groups of planes", "cs 00 a 32 +600 #1 00 a 30"},
      {"a multi-plane command in two modes", "cs A2 80 a +150 i 11 +600 80 a +150 i 10"},
      {"a prefix before a command that takes none", "cs A2 60 r D0"},
      {"a prefix before a command that takes none", "cs 36 80 a +150 i 10"},
      {"the bus was given up in the middle of a sequence", "cs A2 cs"},
      {"a program of more or less than a word line", "cs 80 a +150 i 1A"},
  };
  for (const auto& [rule, cycles] : rules) EXPECT_EQ(complaint(cycles, false), rule) << cycles;
}

TEST(OnfiMonitor, HoldsAOneShotProgramToItsWordLine) {
  const std::string page = "80 a +150 i 1A +600 ";
  const std::string whole = "cs " + page + page + "80 a +150 i 10 +100 +1500000! 00";
  EXPECT_EQ(complaint(whole, false, true), "");
  EXPECT_EQ(complaint(whole, true, true), "a command to a busy die");
  EXPECT_EQ(complaint("cs 80 a +150 i 1A +600! 80", true, true), "tDBSY");
  EXPECT_EQ(complaint("cs A2 80 a +150 i 10", false, true), "");
  for (const std::string& cycles : {page + "80 a +150 i 10", page + page + page, "A2 " + page})
    EXPECT_EQ(complaint("cs " + cycles, false, true), "a program of more or less than a word line");
}

}  // namespace
}  // namespace ssdtlm::test
