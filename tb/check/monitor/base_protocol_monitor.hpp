#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include <tlm>

#include "hw/context.hpp"

namespace ssdtlm {

/// Sits between an initiator and a target, passes every call on unchanged, and throws a Fault when
/// either breaks a rule of the TLM-2.0 base protocol.
class BaseProtocolMonitor final : public sc_core::sc_module,
                                  private tlm::tlm_fw_transport_if<>,
                                  private tlm::tlm_bw_transport_if<> {
 public:
  /// `checked` counts the transactions that have ended. A drive's own `event_queue` keeps the
  /// Fault.
  BaseProtocolMonitor(const sc_core::sc_module_name& name, std::uint64_t& checked,
                      EventQueue* event_queue = nullptr);

  tlm::tlm_target_socket<> from_initiator{"from_initiator"};
  tlm::tlm_initiator_socket<> to_target{"to_target"};

 private:
  using Transaction = tlm::tlm_generic_payload;

  enum class Side : std::uint8_t { initiator, target };
  /// The last phase of a transaction in flight.
  enum class Step : std::uint8_t { blocking, begin_request, end_request, begin_response };

  /// What the initiator sets, and nobody may change until the transaction has ended.
  struct Attributes {
    explicit Attributes(const Transaction& payload);
    bool operator==(const Attributes&) const = default;

    tlm::tlm_command command;
    std::uint64_t address;
    const unsigned char* data;
    unsigned length;
    const unsigned char* byte_enables;
    unsigned byte_enable_length;
    std::size_t byte_enable_hash;
    unsigned streaming_width;
    std::size_t write_data_hash;
  };

  struct InFlight {
    Step step;
    sc_core::sc_time time;  ///< Of that step, with its annotation.
    Attributes attributes;
  };

  void b_transport(Transaction& payload, sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(Transaction& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(Transaction& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  unsigned transport_dbg(Transaction& payload) override;
  bool get_direct_mem_ptr(Transaction& payload, tlm::tlm_dmi& access) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) override;

  tlm::tlm_sync_enum pass(Side caller, Transaction& payload, tlm::tlm_phase& phase,
                          sc_core::sc_time& delay);
  void see_phase(Side sender, const Transaction& payload, const tlm::tlm_phase& phase,
                 const sc_core::sc_time& delay);
  void see_completion(Side sender, const Transaction& payload, const sc_core::sc_time& delay);
  void begin(const Transaction& payload, Step step, const sc_core::sc_time& delay);
  void begin_request(const Transaction& payload, const sc_core::sc_time& delay);
  void begin_response(const Transaction& payload, InFlight& flight);
  void end(const Transaction& payload);
  /// Checks what holds at every later step, and notes the step's time.
  InFlight& continued(Side sender, const Transaction& payload, const sc_core::sc_time& delay);
  void require(bool holds, Side side, std::string_view misdeed) const;

  std::unordered_map<const Transaction*, InFlight> in_flight_;
  const Transaction* requesting_ = nullptr;
  const Transaction* responding_ = nullptr;
  std::optional<Side> calling_;  ///< Whose non-blocking call has not returned yet.
  std::uint64_t& checked_;
  EventQueue* event_queue_;
};

/// A monitor in front of the drive's `socket` if `check.protocol` asks for one; otherwise null.
std::shared_ptr<BaseProtocolMonitor> monitor_if_asked(HardwareContext& hardware,
                                                      tlm::tlm_target_socket<>& socket);

}  // namespace ssdtlm
