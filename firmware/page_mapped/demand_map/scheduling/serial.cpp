// DFTL's Algorithm 1: a miss evicts, writes back and loads on the command's own thread, and one
// translation is under way at a time. Hits and data accesses do not wait for it.

#include "firmware/hal/turnstile.hpp"
#include "firmware/page_mapped/demand_map/translation_scheduler.hpp"

namespace ssdtlm {
namespace {

class SerialTranslation final : public TranslationScheduler {
 public:
  SerialTranslation(FirmwareContext& context, Pager& pager)
      : pager_(pager),
        busy_signal_(context.signals.declare_flag("firmware.map.translating")),
        busy_time_(context.statistics.utilization(
            "map.translation.utilization",
            "Share of the run in which a translation is under way, which shuts out all others.")) {}

  [[nodiscard]] bool loads_for_overwrite() const override { return true; }

  void fetch(Task& task, std::span<Miss> misses) override {
    const Turn turn(*this, task, true);
    for (Miss& miss : misses) {
      if (pager_.try_hit(task, miss)) continue;
      shrink(task, miss.need == Miss::Need::old_slot ? 0 : pager_.cache().room_for_miss());
      Miss* waiting = &miss;
      pager_.statistics().timed(task, MissPhase::load, [&] {
        pager_.load(task, pager_.shape().page_of(miss.mapping->key), waiting);
      });
      shrink(task, 0);
    }
  }

  void make_room(Task& task) override {
    const Turn turn(*this, task, true);
    shrink(task, 0);
  }

  void write(Task& task, const PageList& pages, MapCause cause) override {
    for (const std::uint32_t page : pages) {
      const Turn turn(*this, task, false);
      pager_.write_back(task, page, cause);
    }
  }

 private:
  class Turn {
   public:
    Turn(SerialTranslation& owner, Task& task, bool for_miss) : owner_(owner), task_(task) {
      const auto wait = [&] {
        owner.line_.pass(task, Stage::map_miss, "its turn to translate",
                         [&] { return !owner.busy_; });
      };
      if (for_miss) {
        owner.pager_.statistics().timed(task, MissPhase::queue, wait);
      } else {
        wait();
      }
      start_ = task.now();
      owner.busy_ = true;
      owner.busy_signal_.set(1);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      owner_.busy_time_ += task_.now() - start_;
      owner_.busy_ = false;
      owner_.busy_signal_.set(0);
      owner_.line_.signal();
    }

   private:
    SerialTranslation& owner_;
    const Task& task_;
    Time start_{};
  };

  void shrink(Task& task, std::uint64_t room) {
    MapCache& cache = pager_.cache();
    if (cache.used() + room <= cache.capacity()) return;
    PageList victims;
    cache.shrink(task, cache.capacity() - room, victims);
    pager_.show_levels();
    for (const std::uint32_t page : victims) {
      pager_.statistics().timed(task, MissPhase::write_back,
                                [&] { pager_.write_back(task, page, MapCause::write_back); });
    }
  }

  Pager& pager_;
  Turnstile line_;
  bool busy_ = false;
  Signal busy_signal_;
  TimeSum& busy_time_;
};

const Registration<TranslationSchedulerFactory> serial_translation{
    {"serial", "One translation at a time.",
     TranslationSchedulerFactory::construct<SerialTranslation>}};

}  // namespace
}  // namespace ssdtlm
