// A platform for scripts/tests/test_report_platform.py, built against the library as a user's is.
// In the current folder it records two drives, into `blocking` and `queued`. Each gets 4 writes and
// then 12 reads of a page.

#include <array>
#include <deque>
#include <ssdtlm/drive.hpp>
#include <string>

#include <tlm_utils/simple_initiator_socket.h>

namespace {

/// One die. A page crosses the bus in 20.48 us, so a read takes 100 us and a write 500 us.
ssdtlm::Settings round_times() {
  ssdtlm::Settings settings = ssdtlm::read_settings({"tiny", "ideal"});
  settings.set("bus.rate", "200MT/s");
  settings.set("nand.t_read", "79.52us");
  settings.set("nand.t_program", "479.52us");
  return settings;
}

struct PageTransfer : tlm::tlm_generic_payload {
  PageTransfer(tlm::tlm_command command, std::uint64_t page) {
    set_command(command);
    set_address(page * bytes.size());
    set_data_ptr(bytes.data());
    set_data_length(bytes.size());
    set_streaming_width(bytes.size());
  }

  std::array<unsigned char, 4096> bytes{};
};

/// It blocks for each write. It blocks for each read too, or sends all reads at once.
struct Initiator : sc_core::sc_module {
  SC_HAS_PROCESS(Initiator);

  Initiator(const sc_core::sc_module_name& name, bool queues)
      : sc_module(name), queues_reads(queues) {
    socket.register_nb_transport_bw(this, &Initiator::hear);
    SC_THREAD(run);
  }

  void run() {
    for (unsigned count = 0; count < 16; ++count) {
      const bool writes = count < 4;
      PageTransfer& transfer = transfers.emplace_back(
          writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, count % 4);
      sc_core::sc_time delay;
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      if (writes || !queues_reads) {
        socket->b_transport(transfer, delay);
      } else {
        socket->nb_transport_fw(transfer, phase, delay);
      }
    }
  }

  tlm::tlm_sync_enum hear(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                          sc_core::sc_time& /*delay*/) {
    return tlm::TLM_COMPLETED;
  }

  bool queues_reads;
  std::deque<PageTransfer> transfers;
  tlm_utils::simple_initiator_socket<Initiator> socket{"socket"};
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  ssdtlm::Drive first("first", round_times());
  ssdtlm::Drive second("second", round_times());
  first.record({.out = "blocking", .vcd = "blocking/bus.vcd"});
  second.record({.out = "queued"});
  Initiator blocking("blocking", false);
  Initiator queueing("queueing", true);
  blocking.socket.bind(first.host);
  queueing.socket.bind(second.host);
  sc_core::sc_start();
  first.write_results();
  second.write_results();
  return 0;
}
