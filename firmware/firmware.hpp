#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "firmware/core/context.hpp"
#include "firmware/core/dispatcher.hpp"
#include "firmware/core/state_order.hpp"
#include "firmware/core/wear_report.hpp"
#include "firmware/recovery/signal_relay.hpp"
#include "hw/base/namespaces.hpp"

namespace ssdtlm {

class BlockReplacer;
class ZonedFtl;
struct SuperblockShape;

/// All of a drive's firmware. Between commands, once its background jobs have ended, no state of it
/// lives on any thread's stack.
class Firmware {
 public:
  Firmware(const Environment& environment, Hal& hal);
  ~Firmware();

  [[nodiscard]] Namespaces namespaces() const;
  [[nodiscard]] bool merges_blocks() const { return ftl_->merges_blocks(); }

  [[nodiscard]] const FirmwareContext& context() const { return *context_; }

  [[nodiscard]] bool has_open_stripe() const;
  /// All zones of the drive, as a report would give them.
  [[nodiscard]] std::vector<ZoneDescriptor> zones() const;

  void accept(HostCommand& command) { dispatcher_->accept(command); }
  void erased(PageAddress block) { wear_->erased(block); }
  void preloaded(PageAddress block, std::uint32_t erases) { wear_->raise_erases(block, erases); }
  /// The erases that have been sent to the block since the drive was new.
  [[nodiscard]] std::uint32_t erases_of(PageAddress block) const { return wear_->erases_of(block); }

  /// No command will follow those that the host has issued, so no work is done ahead any more.
  void last_command_issued();

  /// The power has failed: starts a job that writes out whatever is only in RAM, and then calls
  /// `done`.
  void drain(std::function<void()> done);
  /// The same for the host's data alone, so that every write of a run counts as programmed. Records
  /// would weigh on a short run as on no real drive.
  void drain_data();
  /// Starts a job that does the same, and then empties every cache.
  void go_cold();

  /// Both need the drive to be at rest. The first starts the job of the first boot.
  void begin_preconditioning();
  void end_preconditioning();

  [[nodiscard]] bool can_compute(const StateOrder& order) const { return ftl_->can_compute(order); }
  /// Puts the drive into that state. Only right after the first boot.
  void compute(const StateOrder& order);

  /// Destroys all that it holds, and builds it anew as for an empty drive. No job may be left.
  void lose_ram();
  /// Starts a job that rebuilds it from the dies, and then calls `done`. Background work waits for
  /// `resume`.
  void recover(std::function<void()> done);
  /// Starts a job that reads these whole units, in ascending order, and shows them to `see`. It
  /// leaves the caches cold.
  void read_back(std::vector<std::uint32_t> units, std::function<void(const Piece&)> see,
                 std::function<void()> done);
  void resume() { end_preconditioning(); }

  /// Only at rest, after `go_cold`.
  void persist(Archive& archive);

  /// The settings that it has looked at so far.
  [[nodiscard]] const std::set<std::string>& consulted() const { return consulted_; }

 private:
  void build(Signals& signals);
  void build_superblocks(const Environment& environment, const SuperblockShape& shape);
  std::unique_ptr<Ftl> make_ftl();
  void make_computed_state(const StateOrder& order);

  std::set<std::string> consulted_;
  Settings settings_;
  Environment environment_;
  Hal& hal_;
  SignalRelay relay_;
  std::unique_ptr<BlockReplacer> replacer_;
  std::unique_ptr<Superblocks> superblocks_;
  std::shared_ptr<ComputedState> computed_;  ///< It stands for flash, and so outlives a power cut.
  std::optional<FirmwareContext> context_;
  RangeLocks locks_;
  std::unique_ptr<Ftl> ftl_;
  ZonedFtl* zones_ = nullptr;  ///< That FTL, if the drive has zones.
  std::optional<Dispatcher> dispatcher_;
  bool last_command_issued_ = false;  ///< The host's knowledge, which outlives a power cut.
  std::optional<WearReport> wear_;    ///< It only observes, and so outlives a power cut.
};

}  // namespace ssdtlm
