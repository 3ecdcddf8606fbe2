// S-FTL's cache (§III): whole translation pages, each charged the size of the form that it is in.

#include "firmware/page_mapped/demand_map/caches/bitmap_form.hpp"
#include "firmware/page_mapped/demand_map/caches/yardstick_stack.hpp"
#include "firmware/page_mapped/demand_map/demand_map.hpp"

namespace ssdtlm {
namespace {

const CountSetting bitmap_bits{
    {.key = "ftl.bitmap_bits",
     .initial = "1",
     .min = "1",
     .max = "2",
     .word = "auto",
     .word_value = BitmapForm::either,
     .description = "Bits for each entry of a translation page in bitmap form. With two, a small "
                    "write does not split a long run. With auto, each page has the smaller form."}};
const CountSetting dirty_area{
    {.key = "ftl.dirty_area",
     .initial = "50",
     .max = "65536",
     .description = "Entries, beside the cache, in which a victim page with under 5% dirty entries "
                    "parks them instead of being written."}};
const FlagSetting second_chance{
    {.key = "ftl.second_chance",
     .initial = "true",
     .description =
         "A victim under 30% or 60% of a page in size goes back into the LRU stack once, "
         "one or two thirds of the way down."}};
const auto map_convert_cycles = cycle_setting(
    "map_convert", "1", "Converting one entry of a translation page into or out of bitmap form.");
const auto head_search_cycles =
    cycle_setting("head_search", "20", "Finding an entry's head in a page in bitmap form.");

/// The paper's thresholds, in percent of a page.
constexpr std::uint64_t to_bitmap_below = 80;
constexpr std::uint64_t to_flash_above = 90;
constexpr std::uint64_t first_yardstick_below = 30;
constexpr std::uint64_t second_yardstick_below = 60;
constexpr std::uint64_t park_below = 5;

struct CachedPage {
  std::uint32_t number = 0;
  /// The size of this form is watched in either case, so the simulator keeps no other.
  BitmapForm form;
  bool in_flash_form = false;
  bool flagged = false;  ///< It has had its second chance.
  std::uint32_t bytes = 0;
  std::vector<bool> dirty;
  std::uint32_t dirty_entries = 0;
  AgeLink link;
  std::uint8_t third = 0;
};

class PageCache final : public MapCache {
 public:
  explicit PageCache(const CacheParts& parts)
      : context_(parts.context),
        statistics_(parts.statistics),
        pages_(parts.pages),
        outgoing_(parts.outgoing),
        shape_(outgoing_.shape()),
        page_bytes_(context_.geometry.page_size),
        bits_(context_.settings.get32(bitmap_bits)),
        most_parked_(context_.settings.get32(dirty_area)),
        second_chance_(context_.settings.get(second_chance)),
        plain_(shape_.per_page),
        convert_(context_.cost(map_convert_cycles)),
        head_search_(context_.cost(head_search_cycles)) {
    pages_.data().follow_stripes();
    context_.claim_ram(std::uint64_t{most_parked_} * cached_entry_bytes);
    capacity_ = claim_map_cache(context_, page_bytes_, std::uint64_t{shape_.pages()} * page_bytes_);
    Statistics& results = context_.statistics;
    results.warn([&context = context_]() -> std::string {
      if (context.flash.planes == 1 || context.superblocks != nullptr ||
          context.statistics.count("gc.slots_moved") == 0)
        return {};
      return "Garbage collection copies within a plane, which can break up the runs that were "
             "striped "
             "over planes, so the map may compress less here than on one plane.";
    });
    results.derived("map.pages.cached", "Translation pages in the cache at the end.",
                    [this](Time) { return std::uint64_t{stack_.size()}; });
    results.derived("map.pages.in_flash_form", "Those of them that are not in bitmap form.",
                    [this](Time) { return in_flash_form_; });
    results.derived("map.pages.mean_bytes", "What the cache is charged for one of them.",
                    [this](Time) { return Statistics::ratio(used_, stack_.size()); });
    results.derived("map.pages.mean_heads", "The head entries of one of them.",
                    [this](Time) { return Statistics::ratio(heads_, stack_.size()); });
  }

  [[nodiscard]] std::uint64_t capacity() const override { return capacity_; }
  [[nodiscard]] std::uint64_t used() const override { return used_; }
  /// A page's size is known only once it has been read.
  [[nodiscard]] std::uint64_t room_for_miss() const override { return 0; }
  [[nodiscard]] std::uint32_t grain() const override { return shape_.per_page; }
  [[nodiscard]] bool parks() const override { return most_parked_ != 0; }

  std::optional<SlotId> find(Task& task, MapKey key) override {
    if (CachedPage* page = cached_.get(shape_.page_of(key))) {
      if (!page->in_flash_form) task.spend(head_search_);
      page->flagged = false;
      stack_.remove(*page);
      stack_.insert(*page, Yardstick::top);
    }
    return peek(key);
  }

  [[nodiscard]] std::optional<SlotId> peek(MapKey key) const override {
    if (const CachedPage* page = cached_.get(shape_.page_of(key)))
      return page->form.get(shape_.index_of(key));
    const MapEntry* entry = parked_.find(key);
    return entry != nullptr ? std::optional(entry->mapping.slot) : std::nullopt;
  }

  void update(Task& task, Mapping mapping) override {
    CachedPage* page = cached_.get(shape_.page_of(mapping.key));
    if (page == nullptr) {
      parked_.find(mapping.key)->mapping = mapping;
      return;
    }
    discharge(*page);
    page->form.set(shape_.index_of(mapping.key), mapping.slot);
    mark_dirty(*page, mapping.key);
    const std::uint64_t size = std::uint64_t{page->form.bytes()} * 100;
    if (page->in_flash_form ? size < to_bitmap_below * page_bytes_
                            : size > to_flash_above * page_bytes_) {
      page->in_flash_form = !page->in_flash_form;
      task.spend(convert_, shape_.per_page);
      task.fetch_table(page->bytes);
      task.store_table(page->in_flash_form ? page_bytes_ : page->form.bytes());
      ++(page->in_flash_form ? to_flash_form_ : to_bitmap_form_);
    }
    charge(*page);
  }

  void fill(Task& task, MapKey key, const TranslationImage& image) override {
    const std::uint32_t number = shape_.page_of(key);
    if (cached_.get(number) != nullptr) return;
    CachedPage& page = pool_.take();
    page.number = number;
    page.flagged = false;
    page.dirty.assign(shape_.per_page, false);
    page.dirty_entries = 0;
    image.get_all(plain_);
    const auto rejoin = [&](Mapping mapping) {
      plain_[shape_.index_of(mapping.key)] = mapping.slot;
      mark_dirty(page, mapping.key);
    };
    take_parked(number, rejoin);
    outgoing_.drain(number, rejoin);
    task.spend(convert_, shape_.per_page);
    page.form.encode(plain_, bits_);
    page.in_flash_form = std::uint64_t{page.form.bytes()} * 100 >= to_bitmap_below * page_bytes_;
    charge(page);
    task.store_table(page.bytes);
    cached_.at(number) = &page;
    stack_.insert(page, Yardstick::top);
  }

  void shrink(Task& task, std::uint64_t bytes, PageList& to_write) override {
    while (used_ > bytes) {
      task.look_up();
      CachedPage& page = stack_.bottom();
      stack_.remove(page);
      const std::uint64_t size = std::uint64_t{page.bytes} * 100;
      if (!second_chance_ || page.flagged || size >= second_yardstick_below * page_bytes_) {
        evict(task, page, to_write);
        continue;
      }
      page.flagged = true;
      ++second_chances_;
      stack_.insert(
          page, size < first_yardstick_below * page_bytes_ ? Yardstick::first : Yardstick::second);
    }
  }

  void unpark(PageList& to_write) override {
    if (parked_order_.empty()) return;
    to_write.add(shape_.page_of(parked_order_.front().mapping.key));
    take_parked(to_write.back(), [this](Mapping mapping) { outgoing_.insert(mapping); });
  }

  void join_write(std::uint32_t page, MapCause /*cause*/, Scratch<Mapping>& updates) override {
    take_parked(page, [&](Mapping mapping) { updates.push_back(mapping); });
  }

 private:
  void charge(CachedPage& page) {
    page.bytes = page.in_flash_form ? page_bytes_ : page.form.bytes();
    used_ += page.bytes;
    heads_ += page.form.heads();
    in_flash_form_ += page.in_flash_form ? 1 : 0;
  }

  void discharge(const CachedPage& page) {
    used_ -= page.bytes;
    heads_ -= page.form.heads();
    in_flash_form_ -= page.in_flash_form ? 1 : 0;
  }

  void mark_dirty(CachedPage& page, MapKey key) const {
    if (!page.dirty[shape_.index_of(key)]) ++page.dirty_entries;
    page.dirty[shape_.index_of(key)] = true;
  }

  void evict(Task& task, CachedPage& page, PageList& to_write) {
    statistics_.evicted(page.dirty_entries != 0);
    if (page.dirty_entries != 0 && !park(page)) {
      if (!page.in_flash_form) task.spend(convert_, shape_.per_page);
      task.fetch_table(page.bytes);
      page.form.decode(plain_);
      TranslationImage image(context_.geometry);
      image.set_all(plain_);
      pages_.stage(page.number, std::move(image));
      to_write.add(page.number);
    }
    discharge(page);
    cached_.at(page.number) = nullptr;
    pool_.give_back(page);
  }

  bool park(const CachedPage& page) {
    if (std::uint64_t{page.dirty_entries} * 100 >= park_below * shape_.per_page) return false;
    if (parked_.size() + page.dirty_entries > most_parked_) {
      ++area_full_;
      return false;
    }
    for (std::uint32_t index = 0; index < shape_.per_page; ++index) {
      if (!page.dirty[index]) continue;
      parked_order_.push_back(
          parked_.insert({shape_.key(page.number, index), page.form.get(index)}));
    }
    ++parkings_;
    parked_signal_.set(parked_.size());
    return true;
  }

  template <class Take>
  void take_parked(std::uint32_t page, Take take) {
    parked_.drain(page, take);
    parked_signal_.set(parked_.size());
  }

  std::uint64_t& counter(const std::string& name, std::string_view description) {
    return context_.statistics.counter("map.pages." + name, description);
  }

  FirmwareContext& context_;
  MapStatistics& statistics_;
  TranslationPages& pages_;
  EntryTable& outgoing_;
  MapShape shape_;
  std::uint32_t page_bytes_;
  unsigned bits_;
  std::uint32_t most_parked_;
  bool second_chance_;
  std::uint64_t capacity_ = 0;

  NodePool<CachedPage> pool_;
  AddressTable<CachedPage*> cached_{shape_.pages()};  ///< The directory's "cached" mark.
  YardstickStack<CachedPage> stack_;
  EntryTable parked_{shape_};
  EntriesByAge parked_order_;
  std::vector<SlotId> plain_;  ///< A page on its way from one form to the other.
  std::uint64_t used_ = 0;
  std::uint64_t heads_ = 0;
  std::uint64_t in_flash_form_ = 0;

  Cost convert_;
  Cost head_search_;
  Signal parked_signal_ = context_.signals.declare({"firmware.map.parked_entries"});
  std::uint64_t& to_bitmap_form_ = counter("to_bitmap_form", "Conversions of a cached page.");
  std::uint64_t& to_flash_form_ = counter("to_flash_form", "Conversions the other way.");
  std::uint64_t& second_chances_ = counter("second_chances", "Small victims that were kept.");
  std::uint64_t& parkings_ = counter("parked", "Dirty victims that parked their entries.");
  std::uint64_t& area_full_ = counter("not_parked", "Those that found the dirty area too full.");
};

const Registration<MapStoreFactory> page_cache_store{
    {"page-cache", "The map is in flash, and whole translation pages are cached, compressed.",
     DemandMap::with_cache<PageCache>}};

}  // namespace
}  // namespace ssdtlm
