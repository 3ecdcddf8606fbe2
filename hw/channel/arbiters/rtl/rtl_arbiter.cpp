// Drives the ports of channel_arbiter.sv. Without Verilator there is no such arbiter.

#ifdef SSDTLM_WITH_RTL

#include <Vchannel_arbiter.h>
#include <verilated.h>

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "hw/base/geometry.hpp"
#include "hw/channel/arbiter.hpp"

namespace ssdtlm {
namespace {

/// The model is clocked only at the edges at which the bus is free and some die waits for it.
class RtlArbiter final : public Arbiter {
 public:
  explicit RtlArbiter(const Settings& settings) {
    if (const std::uint32_t dies = Geometry(settings).dies_per_channel(); dies > request_lines) {
      throw InputError(fmt::format("bus.arbiter: 'rtl' serves at most {} dies on a channel, not {}",
                                   request_lines, dies));
    }
    model_.request = 0;
    model_.transfer = 0;
    model_.reset = 1;
    cycle();
    model_.reset = 0;
  }

  ~RtlArbiter() override { model_.final(); }

  [[nodiscard]] Rate clock() const override { return Rate{500'000'000}; }

  std::size_t choose(std::span<const Tenure* const> waiting) override {
    model_.request = 0;
    for (const Tenure* tenure : waiting) model_.request |= line_of(tenure);
    model_.transfer = waiting.front()->transfer_time == Time{} ? 0 : 1;
    const Lines grant = cycle();
    const auto winner = std::ranges::find(waiting, grant, line_of);
    if (winner == waiting.end()) {
      throw Fault(fmt::format("the RTL arbiter must grant one of the requests {:#b}, not {:#b}",
                              model_.request, grant));
    }
    return static_cast<std::size_t>(winner - waiting.begin());
  }

 private:
  using Lines = std::uint64_t;
  static constexpr std::uint32_t request_lines = std::numeric_limits<Lines>::digits;

  /// By default a context starts a thread for each of the machine's cores.
  struct Context : VerilatedContext {
    Context() { threads(1); }
  };

  static Lines line_of(const Tenure* tenure) { return Lines{1} << tenure->die; }

  /// Returns the grant that the rising edge samples.
  Lines cycle() {
    model_.clk = 0;
    model_.eval();
    const Lines grant = model_.grant;
    model_.clk = 1;
    model_.eval();
    return grant;
  }

  Context context_;
  Vchannel_arbiter model_{&context_};
};

const Registration<ArbiterFactory> rtl_arbiter{
    {"rtl",
     "The SystemVerilog arbiter, built with Verilator: round-robin, at the edges of a clock.",
     ArbiterFactory::construct<RtlArbiter>}};

}  // namespace
}  // namespace ssdtlm

#endif
