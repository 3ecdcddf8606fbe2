// The durability checker catches firmware that loses data or records at a power cut.

#include <utility>

#include "firmware/hal/flash_batch.hpp"
#include "firmware/hal/hal_layer.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "tb/tests/power/power_support.hpp"

namespace ssdtlm::test {
namespace {

/// Tells the collector at once that its copies are programmed, and does so only after the erase of
/// their victim.
class EarlyEraser final : public HalLayer {
 public:
  using HalLayer::HalLayer;

  void submit(FlashOp& op) override {
    if (op.cause != Cause::gc || op.command == FlashCommand::read) return below_.submit(op);
    if (op.command == FlashCommand::program) {
      copies_.emplace_back(op.address, op.slots);
      return OpSender::of(op).returned(op);
    }
    below_.start({TrafficClass::gc, "erasing early"}, [this, &op](Task& task) {
      FlashBatch batch(below_, task);
      batch.add(FlashCommand::erase, Cause::gc, op.address);
      for (auto& [page, slots] : std::exchange(copies_, {}))
        batch.add(FlashCommand::program, Cause::gc, page).slots = std::move(slots);
      batch.run();
      op.breakdown.charge_until(Stage::array, task.now());
      OpSender::of(op).returned(op);
    });
  }

 private:
  std::vector<std::pair<PageAddress, std::vector<Slot>>> copies_;
};

/// Programs zeros in place of the records.
class RecordBlanker final : public HalLayer {
 public:
  using HalLayer::HalLayer;

  void submit(FlashOp& op) override {
    for (Slot& slot : op.slots) {
      if (slot.spare.kind == SlotKind::record) slot.data = {};
    }
    below_.submit(op);
  }
};

/// `page`, over such a layer.
template <class Tampering>
class TamperedFtl final : public Ftl {
 public:
  explicit TamperedFtl(FirmwareContext& outer)
      : hal_(outer.hal), context_(outer, hal_), page_(compose_page_mapped(context_, {})) {
    outer.worn_blocks = context_.worn_blocks;
    outer.at_start.emplace_back([this] {
      for (const auto& handler : context_.at_start) handler();
    });
  }

  void read(Task& task, std::span<Piece> pieces) override { page_->read(task, pieces); }
  void write(Task& task, std::span<Piece> pieces) override { page_->write(task, pieces); }
  void trim(Task& task, LogicalUnit first, std::uint32_t units) override {
    page_->trim(task, first, units);
  }
  void flush(Task& task) override { page_->flush(task); }
  [[nodiscard]] bool can_recover() const override { return true; }
  void recover(Task& task) override { page_->recover(task); }

 private:
  Tampering hal_;
  FirmwareContext context_;
  std::unique_ptr<Ftl> page_;
};

TEST(PlantedPowerFault, AVictimErasedBeforeItsCopiesAreProgrammed) {
  Registry<FtlFactory>::add({"planted", "", FtlFactory::construct<TamperedFtl<EarlyEraser>>});
  const std::string load =
      "tiny precondition.mode=full workload.pattern=randwrite workload.requests=2000 ";
  const std::string cuts = "power.cut_at_operation=1500 power.max_cuts=2 ";
  EXPECT_EQ(attempt(load + "ftl.scheme=planted").status, 0) << "only a cut may show it";
  EXPECT_EQ(attempt(load + cuts).status, 0);
  const Result result = attempt(load + cuts + "ftl.scheme=planted");
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(result.says("lost in a power cut: sector")) << result.err;
}

TEST(PlantedPowerFault, RecordsThatHoldNothing) {
  Registry<FtlFactory>::add({"planted", "", FtlFactory::construct<TamperedFtl<RecordBlanker>>});
  const auto expect_caught = [](const std::string& words, const std::vector<Io>& trace,
                                const std::string& message) {
    EXPECT_EQ(attempt(words, trace).status, 0) << words;
    const Result result = attempt(words + " ftl.scheme=planted", trace);
    EXPECT_EQ(result.status, 3) << words;
    EXPECT_TRUE(result.says(message)) << result.err;
  };
  expect_caught(new_drive + "power.cut_after=50ms",
                {{0, 'w', 0}, {5000, 't', 0}, {6000, 'f', 0, 0}},
                "sector 0 must hold zeros or something later, and holds what request 0 wrote");
  const std::string flushed = small_blocks + "workload.flush_fraction=0.1 power.cut_after=100s ";
  expect_caught(flushed, {}, "erases, and is taken to have 0");
  expect_caught(flushed + "workload.requests=50 nand.program_failure_rate=0.02", {},
                "had gone bad, and is taken for good");
}

/// Holds back its last write, whatever flush or FUA ask.
class LaggingFtl final : public Ftl {
 public:
  explicit LaggingFtl(FirmwareContext& context) : page_(compose_page_mapped(context, {})) {}

  void read(Task& task, std::span<Piece> pieces) override { page_->read(task, pieces); }
  void write(Task& task, std::span<Piece> pieces) override {
    std::vector<Piece> earlier = std::exchange(held_, {pieces.begin(), pieces.end()});
    if (!earlier.empty()) page_->write(task, earlier);
  }
  void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}
  [[nodiscard]] bool can_recover() const override { return true; }
  void recover(Task& task) override { page_->recover(task); }

 private:
  std::unique_ptr<Ftl> page_;
  std::vector<Piece> held_;
};

TEST(PlantedPowerFault, EachKindOfBrokenPromise) {
  Registry<FtlFactory>::add({"planted", "", FtlFactory::construct<LaggingFtl>});
  const auto caught = [](const std::string& words, const std::vector<Io>& last) {
    std::vector<Io> trace{{0, 'u', 0}};
    trace.insert(trace.end(), last.begin(), last.end());
    return attempt(new_drive + "ftl.scheme=planted power.cut_after=50ms " + words, trace)
        .says(
            "sector 0 must hold what request 1 wrote to sector 0 or something later, and holds "
            "what request 0 wrote");
  };
  EXPECT_TRUE(caught("", {{5000, 'w', 0}}));
  EXPECT_TRUE(caught("buffer.size=1MiB", {{5000, 'u', 0}}));
  EXPECT_TRUE(caught("buffer.size=1MiB", {{5000, 'w', 0}, {6000, 'f', 0, 0}}));
  EXPECT_TRUE(caught("buffer.size=1MiB power.hold_up=10ms", {{5000, 'w', 0}}));
}

}  // namespace
}  // namespace ssdtlm::test
