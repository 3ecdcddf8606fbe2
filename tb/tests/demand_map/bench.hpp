#pragma once

#include <deque>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "firmware/core/ftl.hpp"
#include "firmware/hal/flash_batch.hpp"

namespace ssdtlm::test {

using Lines = std::vector<std::string>;

inline Settings settings_from(const std::string& words) {
  Settings settings;
  std::istringstream stream(words);
  for (std::string word; stream >> word;)
    settings.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  return settings;
}

/// A scheme on one die of 2 KiB pages, with no kernel and no time. Flash operations end at once,
/// and a thread that must wait runs the other jobs meanwhile.
class Bench final : Hal {
 public:
  Bench(const std::string& scheme, const std::string& words)
      : settings_(settings_from(
            "geometry.channels=1 geometry.chips_per_channel=1 geometry.dies_per_chip=1 "
            "geometry.planes_per_die=1 geometry.blocks_per_plane=128 geometry.pages_per_block=64 "
            "geometry.page_size=2KiB ftl.spare_factor=0.25 " +
            words)),
        ftl_(Registry<FtlFactory>::find(scheme).make(context_)) {}

  // Each step returns its flash operations, as "read map 2" or "program data 1280".

  /// Checks the data, too.
  Lines read(std::uint32_t unit) {
    Piece piece{LogicalUnit{unit}, 0, geometry_.sectors_per_slot()};
    Lines lines = step([&](Task& task) { ftl_->read(task, {&piece, 1}); });
    EXPECT_EQ(piece.data.run_start(), stamps_.at(unit)) << "unit " << unit;
    return lines;
  }

  Lines write(std::uint32_t first, std::uint32_t units = 1) {
    std::vector<Piece> pieces;
    for (std::uint32_t unit = first; unit < first + units; ++unit) {
      stamps_.at(unit) = last_stamp_ += geometry_.sectors_per_slot();
      pieces.push_back(
          {LogicalUnit{unit}, 0, geometry_.sectors_per_slot(), Data::stamped(last_stamp_)});
    }
    return step([&](Task& task) { ftl_->write(task, pieces); });
  }

  Lines go_cold() {
    return step([&](Task& task) { ftl_->go_cold(task); });
  }

  [[nodiscard]] double operator[](const std::string& name) const {
    for (const Statistics::Figure& figure : statistics_.figures()) {
      if (figure.name != name) continue;
      const Statistics::Value value = figure.read({});
      const auto* count = std::get_if<std::uint64_t>(&value);
      return count != nullptr ? static_cast<double>(*count) : std::get<double>(value);
    }
    throw std::out_of_range(name);
  }

  /// Where the last step's operations went.
  std::vector<PageAddress> addresses;

 private:
  struct InstantTask final : Task {
    explicit InstantTask(Bench& owner) : bench(owner) { serve(no_request, own_breakdown); }
    void wake(Time /*at*/) override {}
    void sleep(const char* reason) override {
      if (!bench.run_job()) throw std::runtime_error(fmt::format("stuck waiting for {}", reason));
    }
    void sleep_in(const Account& /*stage*/, const char* reason) override { sleep(reason); }
    void begin_hold() override {}
    void catch_up() override {}
    [[nodiscard]] Time now() const override { return {}; }
    void pay() override { cycles_owed_ = lookups_owed_ = 0; }

    Bench& bench;
    LatencyBreakdown own_breakdown;
  };

  Lines step(std::function<void(Task&)> job) {
    addresses.clear();
    start({}, std::move(job));
    while (!jobs_.empty()) run_job();
    return std::exchange(lines_, {});
  }

  bool run_job() {
    if (jobs_.empty()) return false;
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    InstantTask task(*this);
    job(task);
    return true;
  }

  void submit(FlashOp& op) override {
    std::string line(flash_command_names[raw(op.command)]);
    if (op.command != FlashCommand::erase) {
      std::vector<Slot>& stored = flash_[geometry_.slot_id(op.address, 0)];
      if (op.command == FlashCommand::program) stored = op.slots;
      op.slots = stored;
      const Spare& spare = op.slots.at(0).spare;
      line += fmt::format(" {} {}", spare.kind == SlotKind::data ? "data" : "map", spare.address);
    }
    lines_.push_back(line);
    addresses.push_back(op.address);
    OpSender::of(op).returned(op);
  }

  void start(Duty /*duty*/, std::function<void(Task&)> job) override {
    jobs_.push_back(std::move(job));
  }
  FlashOp& acquire_op() override { return *new FlashOp; }
  void release_op(FlashOp& op) override { delete &op; }
  void set_alarm(Time /*at*/, std::function<void()> /*ring*/) override {}
  void cancel_alarm() override {}
  void move_data(HostCommand& /*command*/, std::uint32_t /*sectors*/) override {}
  void complete(HostCommand& /*command*/) override {}

  Settings settings_;
  Geometry geometry_{settings_};
  Statistics statistics_;
  Signals signals_;
  RandomStreams random_{settings_};
  FirmwareContext context_{{settings_, geometry_, statistics_, signals_, random_}, *this};
  std::map<SlotId, std::vector<Slot>> flash_;
  std::deque<std::function<void(Task&)>> jobs_;
  Lines lines_;
  std::vector<std::uint64_t> stamps_ = std::vector<std::uint64_t>(context_.units);
  std::uint64_t last_stamp_ = 0;
  std::unique_ptr<Ftl> ftl_;
};

}  // namespace ssdtlm::test
