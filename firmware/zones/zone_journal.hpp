#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "firmware/zones/zone_blocks.hpp"

namespace ssdtlm {

/// The spare area that a read has brought; nothing if its page is torn or of the other mode.
std::optional<Spare> readable_spare(const FlashOp& read);

/// What a zone's own pages cannot tell after a power cut: that it has been reset, and its tail.
/// That is the data of its last program unit, which cannot go to the zone until the unit is whole.
///
/// The journal is a chain of superblocks, each with a header in its first page. A chain begins with
/// a checkpoint: all tails, and then the whole table. When it is full, the next one is begun.
class ZoneJournal {
 public:
  /// A zone's entry in the table.
  struct Entry {
    std::uint32_t generation : 31 = 0;
    /// It has been finished while empty or, if it was read-only, taken offline.
    std::uint32_t sealed : 1 = 0;
  };
  struct Tail {
    std::uint32_t generation = 0;
    std::uint32_t filled = 0;           ///< The zone's sectors, up to the tail's end.
    std::vector<std::uint32_t> places;  ///< Of its pages in the chain.
  };
  /// The tail of a zone as it is now, from the first page that has changed on.
  struct Change {
    std::uint32_t zone = 0;
    std::uint32_t first_page = 0;
    std::uint32_t filled = 0;
    std::vector<Data> slots;
  };

  ZoneJournal(FirmwareContext& context, const ZonePlan& plan, ZoneBlocks& blocks);

  [[nodiscard]] Entry entry(std::uint32_t zone) const { return table_[zone]; }
  /// In RAM, until the next commit. A new generation has no tail.
  void set_entry(std::uint32_t zone, Entry entry);
  /// Rises with each of those calls.
  [[nodiscard]] std::uint64_t table_version() const { return version_; }
  [[nodiscard]] bool has_saved(std::uint64_t version) const { return saved_version_ >= version; }

  /// The sectors of the zone up to the end of its saved tail; zero if it has none.
  [[nodiscard]] std::uint32_t saved(std::uint32_t zone) const;
  /// The zone's own pages hold so many sectors now.
  void outdate(std::uint32_t zone, std::uint32_t sectors);
  /// The slots of the saved tail; none if that has been outdated meanwhile.
  std::vector<Data> read(Task& task, std::uint32_t zone);

  /// Saves the table, and what `changes` gives when the turn of this commit has come.
  void commit(Task& task, const std::function<std::vector<Change>()>& changes);

  /// The headers that recovery has found. Returns the superblocks that stay in use.
  struct Header {
    PageAddress block;
    Spare spare;
  };
  std::vector<PageAddress> recover(Task& task, std::vector<Header> headers);

  void persist(Archive& archive);

 private:
  /// Only one thread is at work on the chain.
  class Turn;

  [[nodiscard]] std::uint32_t chain_pages() const {
    return static_cast<std::uint32_t>(chain_.size()) * plan_.journal_pages.pages();
  }
  [[nodiscard]] std::uint32_t room() const;
  [[nodiscard]] std::uint32_t page_entries() const {
    return context_.flash.page_size / sizeof(Entry);
  }
  FlashOp& add_op(FlashBatch& batch, FlashCommand command, Cause cause, std::uint32_t place) const;
  std::vector<Data> read_pages(Task& task, Cause cause, const std::vector<std::uint32_t>& places);
  /// Adds the program of the next page, and returns its place.
  std::uint32_t append(FlashBatch& batch, Cause cause, Spare spare, std::span<const Data> slots);
  void append_tail(FlashBatch& batch, Cause cause, const Change& change);
  void append_table(FlashBatch& batch, std::uint32_t page);
  void enter_tail(std::uint32_t zone, std::uint32_t generation, std::uint32_t filled,
                  std::uint32_t place);
  void begin_chain(Task& task);
  /// False if the chain has no whole checkpoint.
  bool replay(Task& task);

  FirmwareContext& context_;
  const ZonePlan& plan_;
  ZoneBlocks& blocks_;
  std::vector<Entry> table_;
  std::set<std::uint32_t> changed_pages_;  ///< Of the table.
  std::uint64_t version_ = 0;
  std::uint64_t saved_version_ = 0;
  std::map<std::uint32_t, Tail> tails_;
  /// Of each tail that the commit under way changes: what was saved before it.
  std::map<std::uint32_t, std::uint32_t> saved_before_;
  std::vector<PageAddress> chain_;
  std::uint32_t epoch_ = 0;  ///< The chains so far.
  std::uint32_t next_ = 0;
  bool busy_ = false;
  Turnstile line_;
  Cost flash_op_;
  std::uint64_t& tail_pages_;
  std::uint64_t& checkpoints_;
};

}  // namespace ssdtlm
