#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tb/stimulus/fio/plan.hpp"
#include "tb/stimulus/fio/steady_watch.hpp"
#include "tb/stimulus/fio/zone_table.hpp"

namespace ssdtlm {

/// What the threads of a job file have in common: who may begin, who must end, whose turn it is
/// under `flow`, and what they know of zones.
class FioCrew {
 public:
  class Member {
   public:
    virtual ~Member() = default;
    [[nodiscard]] virtual const FioThreadPlan& plan() const = 0;
    /// Something that it may wait for has changed.
    virtual void alert() = 0;
  };

  /// In the order of the file. Returns its number.
  std::size_t join(Member& member);

  /// Lets those begin whose delay, stonewall and `wait_for` allow it.
  void review(Time now);
  [[nodiscard]] bool may_begin(std::size_t number) const { return seats_[number].begun; }
  [[nodiscard]] bool must_end(std::size_t number) const { return seats_[number].must_end; }
  void ended(std::size_t number, bool failed, Time now);

  /// Whether it is not ahead of its share of its flow. If so, one more request is counted.
  bool take_turn(std::size_t number);
  [[nodiscard]] bool awaits_turn(std::size_t number) const { return seats_[number].awaits_turn; }

  void completed(std::size_t number, std::uint64_t bytes, Time latency, Time now);
  [[nodiscard]] bool became_steady(std::size_t number) const { return seats_[number].steady; }

  FioZoneTable& zones_of(const std::string& file) { return zones_[file]; }

 private:
  struct Seat {
    Member* member;
    const FioThreadPlan* plan;
    bool begun = false;
    bool ended = false;
    bool must_end = false;
    bool steady = false;
    bool awaits_turn = false;
    std::uint64_t turns = 0;
    FioSteadyWatch* watch = nullptr;

    [[nodiscard]] bool runs() const { return begun && !ended; }
  };

  struct Flow {
    std::uint64_t turns = 1;
    std::uint64_t weight = 0;
    std::vector<std::size_t> seats;
  };

  void begin(std::size_t number, Time now);
  static void end(Seat& seat);
  [[nodiscard]] static bool is_ahead(const Seat& seat, const Flow& flow);
  void offer_turns(const Flow& flow);

  std::vector<Seat> seats_;
  std::map<std::uint64_t, Flow> flows_;
  /// By the group, and by the thread's number plus one unless they report as a group.
  std::map<std::pair<std::size_t, std::size_t>, FioSteadyWatch> watches_;
  std::map<std::string, FioZoneTable> zones_;
  bool exits_all_ = false;
};

}  // namespace ssdtlm
