#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "hw/channel/arbiter.hpp"
#include "hw/channel/onfi_timing.hpp"
#include "hw/channel/worst_waits.hpp"
#include "hw/context.hpp"
#include "hw/protocol/sockets.hpp"

namespace ssdtlm {

/// The bus that the dies of one channel share. It grants one tenure at a time, works out its ONFI
/// phases, and passes it to the die.
class ChannelBus : public sc_core::sc_module {
 public:
  ChannelBus(const sc_core::sc_module_name& name, HardwareContext& context, std::uint32_t channel);

  Target<ChannelBus, Tenure> controller{"controller"};
  MultiInitiator<ChannelBus, Tenure> dies{"dies"};

 private:
  tlm::tlm_sync_enum request(TenurePayload& tenure, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void pass_untimed(TenurePayload& tenure, sc_core::sc_time& delay);
  /// Returns false for a tenure that takes no time, which contends with nothing.
  bool contend(TenurePayload& tenure);
  void admit_early();
  void decide_from(Time at);
  void arbitrate();
  void pass_to_die(TenurePayload& tenure);
  void show_grant(const Tenure& tenure);
  void respond(TenurePayload& tenure);
  void publish(const Tenure& tenure);
  [[nodiscard]] std::size_t waiting() const { return waiting_first_.size() + waiting_.size(); }

  HardwareContext& context_;
  std::uint32_t channel_;
  OnfiTiming timing_;
  std::unique_ptr<Arbiter> arbiter_;
  Time period_;  ///< Of the arbiter's clock; zero if it has none.
  bool commands_first_;
  std::vector<Tenure*> waiting_first_;
  std::vector<Tenure*> waiting_;
  Time free_at_{};
  Timer decision_;
  std::multimap<Time, TenurePayload*> early_;  ///< Requests annotated with a time still to come.
  Timer early_arrival_;

  TimeSum& busy_;
  TimeSum& transferring_;
  TimeSum& waited_;
  std::uint64_t& tenures_;
  std::uint64_t& bytes_;
  WorstWaits worst_waits_;
  Signal waiting_signal_;
  std::vector<Signal> use_signals_;  ///< Of each die.
  std::uint32_t holder_ = 0;         ///< The die of the last grant that they show.
};

}  // namespace ssdtlm
