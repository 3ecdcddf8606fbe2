// A DRAM with banks, each of which keeps its last row open, and one data bus. It is an
// approximately timed target of the base protocol, and serves its requests in order.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <ssdtlm/hw.hpp>
#include <string>
#include <vector>

#include <tlm_utils/simple_target_socket.h>

namespace {

using namespace ssdtlm;

const CountSetting banks{{.key = "banked.banks",
                          .initial = "16",
                          .min = "1",
                          .max = "1024",
                          .description = "Banks, each with one open row."}};
const SizeSetting row_size{{.key = "banked.row_size",
                            .initial = "2KiB",
                            .min = "64B",
                            .max = "1MiB",
                            .description = "Bytes in a row, a multiple of 64."}};
const DurationSetting t_rp{
    {.key = "banked.t_rp", .initial = "14ns", .max = "1ms", .description = "tRP: closing a row."}};
const DurationSetting t_rcd{{.key = "banked.t_rcd",
                             .initial = "14ns",
                             .max = "1ms",
                             .description = "tRCD: from opening a row to a read or write."}};
const DurationSetting t_cl{{.key = "banked.t_cl",
                            .initial = "14ns",
                            .max = "1ms",
                            .description = "tCL: from a read or write to its data."}};
const DurationSetting t_burst{{.key = "banked.t_burst",
                               .initial = "4ns",
                               .max = "1ms",
                               .description = "The time for which a burst holds the data bus."}};

constexpr std::uint32_t burst_bytes = 64;
constexpr std::size_t queue_depth = 16;

class BankedDram final : public MemoryModel {
 public:
  BankedDram(const sc_core::sc_module_name& name, HardwareContext& context, const MemorySite& site)
      : MemoryModel(name),
        events_(context.event_queue),
        row_size_(context.settings.get(row_size)),
        t_rp_(context.settings.get(t_rp)),
        t_rcd_(context.settings.get(t_rcd)),
        t_cl_(context.settings.get(t_cl)),
        t_burst_(context.settings.get(t_burst)),
        banks_(context.settings.get(banks)),
        hits_(context.statistics.counter(std::string(site.name) + ".row_hits",
                                         "Bursts in an open row.")),
        misses_(context.statistics.counter(std::string(site.name) + ".row_misses",
                                           "Bursts that had to open their row.")) {
    if (row_size_ % burst_bytes != 0)
      throw InputError("banked.row_size must be a multiple of 64B.");
    socket_.register_nb_transport_fw(this, &BankedDram::begin_request);
  }

  void connect(tlm::tlm_initiator_socket<>& port) override { port.bind(socket_); }
  [[nodiscard]] MemoryTraits traits() const override { return {.largest_burst = burst_bytes}; }

 private:
  struct Bank {
    std::optional<std::uint64_t> open_row;
    Time row_ready{};  // When the open row takes reads and writes.
    Time idle{};       // When its last burst ends, and the row may be closed.
  };

  struct Burst {
    tlm::tlm_generic_payload* payload;
    Time end;
  };

  // The port ends each response at once, so BEGIN_REQ is the only phase that comes here.
  tlm::tlm_sync_enum begin_request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                   sc_core::sc_time& delay) {
    queue_.push_back({&payload, schedule(payload.get_address(), events_.time_after(delay))});
    if (queue_.size() == 1) first_burst_ends_.fire_at(queue_.front().end);
    if (queue_.size() > queue_depth) return tlm::TLM_ACCEPTED;  // Holds the next request back.
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  // Books the bank and the data bus, and returns the end of the burst. Consecutive rows lie in
  // consecutive banks.
  Time schedule(std::uint64_t address, Time arrival) {
    const std::uint64_t row = address / row_size_;
    Bank& bank = banks_[row % banks_.size()];
    if (bank.open_row == row) {
      ++hits_;
    } else {
      ++misses_;
      bank.row_ready = std::max(arrival, bank.idle) + (bank.open_row ? t_rp_ : Time{}) + t_rcd_;
      bank.open_row = row;
    }
    bus_free_ = std::max(std::max(arrival, bank.row_ready) + t_cl_, bus_free_) + t_burst_;
    bank.idle = bus_free_;
    return bus_free_;
  }

  void respond() {
    tlm::tlm_generic_payload& done = *queue_.front().payload;
    queue_.pop_front();
    if (!queue_.empty()) first_burst_ends_.fire_at(queue_.front().end);
    if (queue_.size() == queue_depth) send(*queue_.back().payload, tlm::END_REQ);
    done.set_response_status(tlm::TLM_OK_RESPONSE);
    send(done, tlm::BEGIN_RESP);
  }

  void send(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase) {
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    socket_->nb_transport_bw(payload, phase, delay);
  }

  tlm_utils::simple_target_socket<BankedDram> socket_{"socket"};
  EventQueue& events_;
  Timer first_burst_ends_{events_, [this] { respond(); }};
  std::uint64_t row_size_;
  Time t_rp_;
  Time t_rcd_;
  Time t_cl_;
  Time t_burst_;
  std::vector<Bank> banks_;
  Time bus_free_{};
  std::deque<Burst> queue_;
  std::uint64_t& hits_;
  std::uint64_t& misses_;
};

const Registration<MemoryFactory> banked{
    {"banked", "Banks with open rows, on one data bus.", MemoryFactory::construct<BankedDram>}};

}  // namespace
