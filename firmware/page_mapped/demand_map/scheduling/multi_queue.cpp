// Parallel-DFTL's Multi-Queue (§3.1, Algorithms 1 to 4). Write-backs and loads have queues and
// threads of their own, so that those of many commands reach the dies together.
//
// A read that misses waits for room, then for its load. A write has programmed its data by the time
// it needs room, and waits only if the write-back queue is full.

#include <algorithm>
#include <vector>

#include "firmware/page_mapped/data_queue.hpp"
#include "firmware/page_mapped/demand_map/scheduling/page_queue.hpp"
#include "firmware/page_mapped/demand_map/translation_scheduler.hpp"
#include "hw/base/settings/former_value.hpp"

namespace ssdtlm {
namespace {

const CountSetting write_back_batch{
    {.key = "ftl.write_back_batch",
     .initial = "8",
     .min = "1",
     .max = "65536",
     .description = "The evictions that writes gather, at most `ftl.queue_depth`, before "
                    "multi-queue translation writes them back. Fewer go on a flush, or when a read "
                    "needs room."}};
const FlagSetting short_batches{
    {.key = "ftl.short_batches",
     .initial = "false",
     .description = "Multi-queue translation also writes back whenever the data queue is empty, "
                    "however few evictions have gathered."}};
const Registration<FormerValue> batches_were_short{{"ftl.short_batches", "true"}};

constexpr std::uint32_t least_automatic_depth = 32;

std::uint32_t depth_of(const FirmwareContext& context) {
  const std::uint32_t depth = context.settings.get32(ftl_queue_depth_setting);
  return depth != 0 ? depth : std::max(least_automatic_depth, 2 * context.flash.planes);
}

class MultiQueue final : public TranslationScheduler {
 public:
  MultiQueue(FirmwareContext& context, Pager& pager)
      : hal_(context.hal),
        pager_(pager),
        depth_(depth_of(context)),
        queue_bytes_(std::uint64_t{depth_} * cached_entry_bytes),
        batch_bytes_(
            std::min(queue_bytes_, context.settings.get(write_back_batch) * cached_entry_bytes)),
        short_batches_(context.settings.get(short_batches)),
        write_backs_(context, "the write-back queue, place", "firmware.map.write_back_queue",
                     depth_,
                     [this](Task& task, const PageQueue::Item& item) {
                       pager_.write_back(task, item.page, item.cause);
                     }),
        loads_(context, "the map-loading queue, place", "firmware.map.load_queue", depth_,
               [this](Task& task, const PageQueue::Item& item) { load(task, item.page); }),
        pending_(pager.shape().pages()),
        merged_loads_(context.statistics.counter(
            "map.merged_loads", "Misses that shared the load of another one's translation page.")),
        batches_(context.statistics.counter("map.write_back_batches",
                                            "Times that dirty victims were written together.")) {
    context.claim_ram(queue_bytes_);
  }

  [[nodiscard]] bool loads_for_overwrite() const override { return false; }
  [[nodiscard]] std::uint32_t queue_depth() const override { return depth_; }

  void fetch(Task& task, std::span<Miss> misses) override {
    if (misses.front().need != Miss::Need::old_slot) {
      reserved_ += misses.size() * pager_.cache().room_for_miss();
      if (excess() != 0) await_batch(task);
    }
    Join loaded(task);
    for (Miss& miss : misses) {
      if (pager_.try_hit(task, miss)) {
        unreserve(miss);
      } else {
        queue_load(task, miss, loaded);
      }
    }
    pager_.statistics().timed(task, MissPhase::load, [&] { loaded.wait("the map-loading queue"); });
    make_room(task);
  }

  void make_room(Task& task) override {
    const std::uint64_t bytes = excess();
    if (bytes > queue_bytes_) {
      await_batch(task);
    } else if (bytes >= batch_bytes_) {
      request_batch();
    }
  }

  void write(Task& task, const PageList& pages, MapCause cause) override {
    Join written(task);
    for (const std::uint32_t page : pages)
      write_backs_.push({page, cause, task.request(), &written});
    written.wait("the write-back queue");
  }

  void data_queue_emptied() override {
    if (short_batches_) release_batch();
  }

  void release_batch() override {
    if (excess() != 0) request_batch();
  }

 private:
  /// The misses that wait for one translation page.
  struct PendingLoad {
    Miss* first = nullptr;
    Miss* last = nullptr;
    std::uint64_t reserved = 0;
  };

  [[nodiscard]] std::uint64_t room_for(const Miss& miss) const {
    return miss.need == Miss::Need::old_slot ? 0 : pager_.cache().room_for_miss();
  }
  void unreserve(const Miss& miss) { reserved_ -= room_for(miss); }

  [[nodiscard]] std::uint64_t target() const {
    const std::uint64_t capacity = pager_.cache().capacity();
    return capacity - std::min(capacity, reserved_);
  }

  /// The bytes that must still go, once the victims that are free have.
  std::uint64_t excess() {
    MapCache& cache = pager_.cache();
    cache.shed_clean(target());
    return cache.used() - std::min(cache.used(), target());
  }

  void queue_load(Task& task, Miss& miss, Join& loaded) {
    const std::uint32_t page = pager_.shape().page_of(miss.mapping->key);
    miss.join = &loaded;
    loaded.expect();
    PendingLoad*& pending = pending_.at(page);
    if (pending == nullptr) {
      pending = &(pool_.take() = {&miss, &miss});
      loads_.push({page, MapCause::load, task.request()});
    } else {
      std::exchange(pending->last, &miss)->next = &miss;
      ++merged_loads_;
    }
    pending->reserved += room_for(miss);
  }

  void load(Task& task, std::uint32_t page) {
    PendingLoad& pending = *pending_.get(page);
    pager_.load(task, page, pending.first);
    reserved_ -= pending.reserved;
    pending_.at(page) = nullptr;
    pool_.give_back(pending);
  }

  void await_batch(Task& task) {
    Join batch(task);
    batch.expect();
    next_waiters_.push_back(&batch);
    request_batch();
    pager_.statistics().timed(task, MissPhase::write_back,
                              [&] { batch.wait("room in the map cache"); });
  }

  void request_batch() {
    batch_wanted_ = true;
    if (std::exchange(evicting_, true)) return;
    hal_.start({TrafficClass::map, "map eviction"}, [this](Task& task) {
      while (std::exchange(batch_wanted_, false)) run_batch(task);
      evicting_ = false;
    });
  }

  /// The victims are chosen only now, all at once, which is what lets a policy group them.
  void run_batch(Task& task) {
    waiters_.swap(next_waiters_);
    PageList victims;
    pager_.cache().shrink(task, target(), victims);
    pager_.show_levels();
    if (!victims.empty()) ++batches_;
    write(task, victims, MapCause::write_back);
    for (Join* waiter : waiters_) waiter->done();
    waiters_.clear();
  }

  Hal& hal_;
  Pager& pager_;
  std::uint32_t depth_;
  /// An entry for which the cache has no room yet waits in the write-back queue.
  std::uint64_t queue_bytes_;
  std::uint64_t batch_bytes_;
  bool short_batches_;
  std::uint64_t reserved_ = 0;  ///< Of the cache, for loads under way.
  PageQueue write_backs_;
  PageQueue loads_;
  NodePool<PendingLoad> pool_;
  AddressTable<PendingLoad*> pending_;
  bool evicting_ = false;
  bool batch_wanted_ = false;
  std::vector<Join*> waiters_;
  std::vector<Join*> next_waiters_;
  std::uint64_t& merged_loads_;
  std::uint64_t& batches_;
};

const Registration<TranslationSchedulerFactory> multi_queue_translation{
    {"multi-queue", "Write-backs, loads and data accesses in separate queues, each in parallel.",
     TranslationSchedulerFactory::construct<MultiQueue>}};

}  // namespace
}  // namespace ssdtlm
