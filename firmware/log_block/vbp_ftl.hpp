#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "firmware/hal/turnstile.hpp"
#include "firmware/log_block/fast_ftl.hpp"
#include "firmware/log_block/set_blocks.hpp"

namespace ssdtlm {

/// VBP-FAST: FAST on set blocks, behind an LRU buffer that evicts a big page at a time.
class VbpFtl : public FastFtl {
 public:
  explicit VbpFtl(FirmwareContext& context, LogPlacement placement = LogPlacement::anywhere);

  void trim(Task& task, LogicalUnit first, std::uint32_t units) override;
  void flush(Task& task) override;

  void persist(Archive& archive) override;

 protected:
  [[nodiscard]] std::uint32_t big_page() const { return big_page_; }
  SetBlocks& set_blocks() { return static_cast<SetBlocks&>(*pool_); }

 private:
  /// A page stays in the buffer, and can be read there, until it has been programmed.
  struct Page : boost::intrusive::list_base_hook<> {
    PageWrite write;

    [[nodiscard]] bool leaving() const { return !is_linked(); }
  };

  struct Entry {
    Page* page;

    bool operator==(const Entry&) const = default;
  };

  void store(Task& task, std::span<PageWrite> writes) override;
  [[nodiscard]] const Data* buffered(std::uint32_t unit) const override;
  /// Only a whole big page in order does, and not a lone page that happens to have the offset 0.
  [[nodiscard]] bool begins_sequence(const PageWrite& write) const override;

  /// The unit's page, once it is not on its way out; null if there is none.
  Page* settled_page(Task& task, std::uint32_t unit);
  void admit(Task& task, PageWrite& write);
  /// Evicts more big pages, if those that are leaving will not make room for all writers.
  void make_room();
  /// Takes the pages of the least recently used page's block, lowest offset first, then those of
  /// the next such block.
  void evict(std::size_t count);
  /// The job of an eviction's thread.
  void write_out(Task& task, std::size_t count);
  void drop(Page& page);
  [[nodiscard]] std::uint64_t unwritten_bytes(const std::set<LogicalUnit>& being_programmed) const;
  /// Waits until `done()` holds, looking again whenever pages have left.
  template <class Condition>
  void wait_for_evictions(Task& task, Condition done);

  std::uint32_t big_page_;
  std::uint32_t capacity_;
  std::uint32_t used_ = 0;
  /// Writers enter one at a time, in order, or a sequential stream would leave with gaps.
  Turnstile entrance_;
  bool admitting_ = false;
  std::uint32_t writers_ = 0;
  std::deque<Page> pages_;
  std::vector<Page*> unused_;
  boost::intrusive::list<Page> by_age_;  ///< Without those that are leaving.
  AddressTable<Entry> by_unit_;
  Fifo<Page*> chosen_;  ///< Leaving, but their thread has not begun.
  std::uint64_t evictions_chosen_ = 0;
  std::uint64_t evictions_begun_ = 0;
  std::vector<std::uint64_t> evictions_under_way_;
  std::vector<Task*> waiting_;
  Signal fill_;
  std::uint64_t& evictions_;
  std::uint64_t& overwrites_;
};

}  // namespace ssdtlm
