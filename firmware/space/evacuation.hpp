#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "firmware/space/pace/gc_pace.hpp"
#include "firmware/space/slot_owner.hpp"

namespace ssdtlm {

/// Empties a plane's victim, in step with the host's writes if the pace says so. It can rest in the
/// middle of one, and has no thread then. A superblock gets enough threads to keep its dies busy.
class Evacuation {
 public:
  /// What the planes of a space share.
  struct Client {
    SlotOwner& owner;
    SlotOwner* records = nullptr;  ///< Gets the copies of slots of the kind `record`.
    /// Writes that wait for that plane may be able to go on.
    std::function<void(PlaneId)> on_progress;
  };
  struct Victim {
    std::uint32_t block = 0;
    Cause cause = Cause::gc;
    FreeSpace at_start;
    std::uint32_t pages_freed = 0;  ///< By its erase, for the collector's use.
    bool waits_for_host = false;    ///< Otherwise it never rests.
    /// If not zero, the host may write so many pages in its course, whatever the pace.
    std::uint32_t fixed_allowance = 0;
  };

  Evacuation(FirmwareContext& context, const SlotIo& io, PlanePool& pool, GcPace& pace,
             const Client& client);

  /// The two take turns, so that the dies do not run dry between victims: one begins while the last
  /// programs of the other drain. `draining` is called when that can be.
  void pair_with(Evacuation& twin, std::function<void()> draining);
  /// The pages that the host has yet to write for this victim.
  [[nodiscard]] double owed() const;
  /// From now on the twin holds the host back, also for what is `owed`.
  void hand_over();

  /// The pool has made it its victim.
  void begin(const Victim& victim);
  [[nodiscard]] bool active() const { return active_; }
  [[nodiscard]] const Victim& victim() const { return victim_; }
  [[nodiscard]] std::uint32_t slots_moved() const { return moved_; }
  [[nodiscard]] double gain() const;
  /// The blocks that have got its copies.
  [[nodiscard]] const std::vector<std::uint32_t>& targets() const { return mover_.targets(); }

  /// It does not rest while this holds.
  void hurry_while(std::function<bool()> urgent) { urgent_ = std::move(urgent); }
  [[nodiscard]] bool wants_to_go_on() const;
  /// Blocks until the victim is empty, or it rests. Returns whether it is empty.
  bool run(Task& task);
  /// While `run` lasts: starts a further thread if there is work for one.
  void add_thread();
  /// The victim has been erased.
  void end();

  /// Only while it rests. It looks at the victim from its start again, as after a snapshot.
  void rewind();
  void persist_victim(Archive& archive);
  void persist_mover(Archive& archive) { archive(mover_); }

 private:
  [[nodiscard]] std::uint32_t threads_needed() const;
  void copy(Task& task);
  void relocate(Task& task);
  [[nodiscard]] double allowance_after(double slots) const;
  [[nodiscard]] double allowance() const;
  void grant();
  [[nodiscard]] std::uint32_t all_threads() const {
    return threads_ + (twin_ != nullptr ? twin_->threads_ : 0);
  }

  FirmwareContext& context_;
  PlanePool& pool_;
  GcPace& pace_;
  const Client& client_;
  BlockMover mover_;
  std::uint32_t most_threads_ = 1;
  std::function<bool()> urgent_;

  Evacuation* twin_ = nullptr;

  bool active_ = false;
  std::optional<double> handed_over_;  ///< Its whole allowance, as it was then.
  Victim victim_;
  std::uint32_t moved_ = 0;
  std::uint32_t relocating_ = 0;  ///< Slots.
  std::uint32_t threads_ = 0;
  bool thread_starting_ = false;
  Task* leader_ = nullptr;  ///< The thread that is in `run`.
};

}  // namespace ssdtlm
