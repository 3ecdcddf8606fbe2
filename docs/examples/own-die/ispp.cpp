// A die that programs by incremental step pulses (ISPP): it pulses and verifies until the slowest
// cell has passed, and erases likewise. So no table gives its times. All figures are assumed.

#include <algorithm>
#include <cstdint>
#include <ssdtlm/hw.hpp>

namespace {

using namespace ssdtlm;

const DurationSetting t_read{
    {.key = "ispp.t_read", .initial = "50us", .max = "1s", .description = "Sensing a page."}};
const DurationSetting program_loop{{.key = "ispp.program_loop",
                                    .initial = "50us",
                                    .min = "1ns",
                                    .max = "1s",
                                    .description = "One program pulse and its verify."}};
const DurationSetting erase_loop{{.key = "ispp.erase_loop",
                                  .initial = "1ms",
                                  .min = "1ns",
                                  .max = "1s",
                                  .description = "One erase pulse and its verify."}};
const CountSetting initial_erases{{.key = "ispp.initial_erases",
                                   .initial = "0",
                                   .max = "1000000",
                                   .description = "Erases of every block before preconditioning."}};

constexpr std::uint64_t bottom_layer_loops = 10;
constexpr std::uint64_t layer_groups = 4;  // Each needs one loop more than the group below it.
constexpr std::uint64_t new_block_erase_loops = 3;
constexpr std::uint64_t erases_per_wear_step = 1000;
constexpr std::uint64_t most_wear_steps = 4;

class IsppDie final : public NandDie {
 public:
  IsppDie(const sc_core::sc_module_name& name, HardwareContext& context, DiePosition position)
      : NandDie(name, context, position),
        t_read_(context.settings.get(t_read)),
        program_loop_(context.settings.get(program_loop)),
        erase_loop_(context.settings.get(erase_loop)),
        initial_erases_(context.settings.get(initial_erases)),
        pages_per_block_(context.geometry.pages_per_block),
        loops_(context.statistics.counter("ispp.loops", "Loops of all programs and erases.")) {}

 private:
  void operate(Tenure& tenure, sc_core::sc_time& delay) override {
    delay += to_sc(busy_time(tenure));
  }

  Time busy_time(const Tenure& tenure) {
    switch (tenure.steps.back().command) {
      case OnfiCommand::read:
        return t_read_;
      case OnfiCommand::program:
      case OnfiCommand::erase:
        return start_loops(tenure);
      case OnfiCommand::suspend:
        return finish_loop(tenure.array_ready_at - tenure.end());
      case OnfiCommand::resume:
        return suspended_work_;
      default:
        throw Fault("The ISPP die got a command that it does not have.");
    }
  }

  // The planes of a multi-plane command share the pulses, so the slowest decides.
  Time start_loops(const Tenure& tenure) {
    const bool erase = tenure.steps.back().command == OnfiCommand::erase;
    std::uint64_t loops = 0;
    for (const OnfiStep& step : tenure.steps) {
      const PageAddress& address = step.op->address;
      loops = std::max(loops, erase ? erase_loops(address) : program_loops(address));
    }
    loops_ += loops;
    loop_ = erase ? erase_loop_ : program_loop_;
    return loops * loop_;
  }

  // A pulse cannot be cut short: a suspend takes effect when the present loop ends.
  Time finish_loop(Time work_left) {
    const Time rest_of_loop = work_left % loop_;
    suspended_work_ = work_left - rest_of_loop;
    return rest_of_loop;
  }

  // The channel hole widens towards the top of the stack, which weakens the field there.
  std::uint64_t program_loops(const PageAddress& address) {
    return bottom_layer_loops + address.page * layer_groups / pages_per_block_ - wear(address);
  }

  std::uint64_t erase_loops(const PageAddress& address) {
    return new_block_erase_loops + wear(address);
  }

  // Charge that is trapped in a worn oxide helps a program, and hinders an erase.
  std::uint64_t wear(const PageAddress& address) {
    return std::min((initial_erases_ + erases(address)) / erases_per_wear_step, most_wear_steps);
  }

  Time t_read_;
  Time program_loop_;
  Time erase_loop_;
  std::uint64_t initial_erases_;
  std::uint64_t pages_per_block_;
  std::uint64_t& loops_;
  Time loop_{};  // Of the last program or erase.
  Time suspended_work_{};
};

const Registration<DieFactory> ispp{{.name = "ispp",
                                     .description = "Loops of pulse and verify, by layer and wear.",
                                     .make = DieFactory::construct<IsppDie>,
                                     .features = {.multi_plane = true, .suspend = true}}};

}  // namespace
