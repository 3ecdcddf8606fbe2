#pragma once

#include <cstdint>
#include <memory>

#include "firmware/core/ftl.hpp"
#include "firmware/hal/turnstile.hpp"
#include "firmware/page_mapped/map_store.hpp"

namespace ssdtlm {

inline const CountSetting ftl_queue_depth_setting{
    {.key = "ftl.queue_depth",
     .initial = "auto",
     .min = "1",
     .max = "65536",
     .word = "auto",
     .description = "The pages that each internal queue of a page-mapped scheme holds. With auto, "
                    "multi-queue translation takes twice the planes, at least 32, and otherwise "
                    "there is no limit."}};

/// Parallel-DFTL's data access queue (§3.1). A page has its place from before its translation until
/// its access has ended, and the thread of its command does the access.
///
/// Reads and writes have an area each. With one, writes that wait for space could shut out reads.
class DataQueue final : public Ftl {
 public:
  DataQueue(FirmwareContext& context, std::unique_ptr<Ftl> layout, MapStore& map,
            std::uint32_t depth);

  void read(Task& task, std::span<Piece> pieces) override {
    pass(task, reads_, pieces, &Ftl::read);
  }
  void write(Task& task, std::span<Piece> pieces) override {
    pass(task, writes_, pieces, &Ftl::write);
  }
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    layout_->trim(task, first, units);
  }
  void flush(Task& task) override {
    layout_->flush(task);
    map_.release_batch();
  }
  void go_cold(Task& task) override { layout_->go_cold(task); }
  [[nodiscard]] bool can_compute(const StateOrder& order) const override {
    return layout_->can_compute(order);
  }
  void compute() override { layout_->compute(); }
  [[nodiscard]] bool can_recover() const override { return layout_->can_recover(); }
  void recover(Task& task) override { layout_->recover(task); }

  void persist(Archive& archive) override { layout_->persist(archive); }

 private:
  struct Area {
    Signal level;
    Turnstile line;
    std::uint64_t pages = 0;
  };
  using Access = void (Ftl::*)(Task&, std::span<Piece>);

  void pass(Task& task, Area& area, std::span<Piece> pieces, Access access);

  std::unique_ptr<Ftl> layout_;
  MapStore& map_;
  std::uint64_t depth_;
  std::uint32_t units_per_page_;
  Area reads_;
  Area writes_;
  TimeSum& waited_;
};

}  // namespace ssdtlm
