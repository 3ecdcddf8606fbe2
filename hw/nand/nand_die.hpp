#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "hw/context.hpp"
#include "hw/nand/die_state.hpp"
#include "hw/nand/nand_array.hpp"
#include "hw/nand/page_registers.hpp"
#include "hw/nand/word_line_latches.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// One NAND die: it decodes commands, and keeps its planes' page and cache registers. It refuses
/// what silicon refuses, with a Fault. How long it is busy is left to a model, which derives from
/// it.
class NandDie : public sc_core::sc_module {
 public:
  NandDie(const sc_core::sc_module_name& name, HardwareContext& context, DiePosition position);

  Target<NandDie, Tenure> bus{"bus"};

  /// A back door to the cells.
  NandArray& array() { return array_; }

  /// What a power cut has left half done.
  struct Damage {
    std::uint64_t pages = 0;
    std::uint64_t blocks = 0;
  };
  /// Makes the die ready for power cuts. `started` hears of each page or block on which a command
  /// sets the array to work, with the time at which that work is half done.
  void expect_cuts(std::function<void(Time)> started) { started_ = std::move(started); }
  /// Until `restore_power`, commands change no cell and are not counted.
  Damage cut_power(Time now);
  void restore_power() { powered_ = true; }

 protected:
  /// The tenure's last step acts on the array, and the cells have changed. `delay` reaches to the
  /// end of the tenure: add the time for which the ready/busy line shows busy after it.
  /// `tenure.array_ready_at` comes in as the end of the array's earlier work. A cache read or cache
  /// program sets it to the end of its own. For a one-shot program it is called once for each page
  /// of the word line, and the times add up.
  virtual void operate(Tenure& tenure, sc_core::sc_time& delay) = 0;
  /// Of that page's block, with those of preconditioning and the one that has just begun.
  std::uint32_t erases(PageAddress address) { return array_.page(address, 0, 0).erases; }

 private:
  /// A program or erase that may not have ended.
  struct Change {
    PageAddress address;
    bool erase;
    Time end;  ///< Time::max() while it is unknown.
  };

  /// Operations of one kind: at this die, and in the whole drive in all and by cause.
  struct Tally {
    Tally(const Environment& environment, DiePosition position, const std::string& kind);
    void add(Cause cause) const {
      ++here;
      ++total;
      ++*by_cause[raw(cause)];
    }

    std::uint64_t& here;
    std::uint64_t& total;
    std::array<std::uint64_t*, cause_names.size()> by_cause{};
  };

  tlm::tlm_sync_enum receive(TenurePayload& tenure, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void receive_untimed(TenurePayload& tenure, sc_core::sc_time& delay);
  void start_array(Tenure& tenure, std::size_t planes, sc_core::sc_time& delay);
  void operate_on_word_lines(Tenure& tenure, sc_core::sc_time& delay);
  /// Returns the planes on which the step starts an operation.
  std::size_t apply(const OnfiStep& step, Tenure& tenure);
  std::size_t start(const OnfiStep& last);
  void check_joins(const FlashOp& op) const;
  void execute(const OnfiStep& last, FlashOp& op);
  void follow_changes(const Tenure& tenure);
  void sense(const FlashOp& op, PageAddress address, std::uint32_t bytes);
  void output(FlashOp& op, Tenure& tenure);
  [[nodiscard]] bool cells_respond() const { return powered_ && !array_.dead(); }
  PageRegisters& registers_of(const FlashOp& op) {
    return registers_[groups_.of(op.address.plane)];
  }

  const Geometry& geometry_;
  const EventQueue& event_queue_;
  NandArray array_;
  PlaneGroups groups_;
  DieState state_;
  WordLineLatches latches_;
  std::vector<FlashOp*> queued_;  ///< The pages of a multi-plane or one-shot command so far.
  std::vector<PageRegisters> registers_;  ///< Of each group of planes.

  std::function<void(Time)> started_;
  std::vector<Change> changes_;
  bool powered_ = true;

  Tally reads_;
  Tally programs_;
  Tally erases_;
  std::uint64_t& multi_plane_;
  std::uint64_t& cache_reads_;
  std::uint64_t& cache_programs_;
  std::uint64_t& copy_backs_;
  std::uint64_t& word_lines_;
  std::uint64_t& slc_reads_;
  std::uint64_t& slc_programs_;
  std::uint64_t& partial_reads_;
  std::uint64_t& unsensed_bytes_;
};

}  // namespace ssdtlm
