#pragma once

// Drives and traces on which the merges of a log-block scheme can be worked out on paper.

#include <sstream>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {

/// "2.1" writes page 1 of logical block 2, and "2.0+4" four pages from its page 0.
inline std::vector<Io> page_writes(const std::string& pages, std::uint64_t block_pages = 4) {
  std::vector<Io> trace;
  std::istringstream words(pages);
  for (std::string word; words >> word;) {
    const std::uint64_t page =
        std::stoul(word) * block_pages + std::stoul(word.substr(word.find('.') + 1));
    const std::size_t plus = word.find('+');
    const std::uint64_t count = plus == std::string::npos ? 1 : std::stoul(word.substr(plus));
    trace.push_back({0, 'w', page * 4096, count * 4096});
  }
  return trace;
}

inline std::string repeated(const std::string& pages, int times) {
  std::string text;
  while (times-- > 0) text += " " + pages;
  return text;
}

inline const std::string paper_drive =
    "tiny ideal geometry.pages_per_block=4 precondition.mode=full trace.queue_depth=1 "
    "trace.address_policy=error ";

/// One die with eight full data blocks of four pages, `logs` log blocks and one block in reserve.
inline std::string with_logs(const std::string& scheme, int logs) {
  return fmt::format("{} ftl.scheme={} geometry.blocks_per_plane={} ftl.spare_factor={} ",
                     paper_drive, scheme, 9 + logs, (logs + 0.99) / (9 + logs));
}

/// Two dies with four full data blocks, and big pages of two, of which the buffer holds one.
inline std::string with_sets(const std::string& scheme, int logs, int set_blocks = 10) {
  return fmt::format(
      "{} ftl.scheme={} geometry.channels=2 geometry.blocks_per_plane={} ftl.spare_factor={} "
      "ftl.log_fraction={} vbp.buffer_big_pages=1 ",
      paper_drive, scheme, set_blocks, 1 - 2.01 / set_blocks, logs / (2.0 * set_blocks));
}

struct MergeBill {
  double switches = 0;
  double partial = 0;
  double full = 0;
  double copies = 0;
  double erases = 0;

  bool operator==(const MergeBill&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const MergeBill& bill) {
    return out << fmt::format("{} switch, {} partial, {} full, {} copies, {} erases", bill.switches,
                              bill.partial, bill.full, bill.copies, bill.erases);
  }
};

inline MergeBill bill_of(const Result& result) {
  EXPECT_EQ(
      result["flash.programs.merge"],
      result["merges.partial.copies"] + result["merges.full.copies"] + result["log.filter.copies"]);
  EXPECT_EQ(result["flash.reads.merge"], result["flash.programs.merge"]);
  return {result["merges.switch.count"], result["merges.partial.count"],
          result["merges.full.count"], result["log.extra_writes"], result["flash.erases.total"]};
}

inline void expect_bill(const std::string& drive, const std::string& pages,
                        const MergeBill& expected) {
  EXPECT_EQ(bill_of(simulate(drive, page_writes(pages))), expected) << drive << "\n" << pages;
}

}  // namespace ssdtlm::test
