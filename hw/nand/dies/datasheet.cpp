#include <algorithm>

#include "hw/nand/die_factory.hpp"

namespace ssdtlm {
namespace {

/// Each operation takes the time that the settings `nand.t_*` give for its page type.
class DatasheetDie final : public NandDie {
 public:
  DatasheetDie(const sc_core::sc_module_name& name, HardwareContext& context, DiePosition position)
      : NandDie(name, context, position), times_(context.settings) {}

 private:
  void operate(Tenure& tenure, sc_core::sc_time& delay) override {
    const OnfiStep& step = tenure.steps.back();
    const FlashOp& op = *step.op;
    // The array takes up the work when it can: `lead` with the line busy, and then `duration`.
    Time start = std::max(step.end, tenure.array_ready_at);
    Time lead{};
    Time duration{};
    bool cached = false;
    switch (step.command) {
      case OnfiCommand::cache_read:
        cached = true;
        lead = times_.t_rcbsy;
        [[fallthrough]];
      case OnfiCommand::read:
        duration = read_time(step, op.address.page);
        break;
      case OnfiCommand::copy_back_read:
        duration = read_time(step, op.source.page);
        break;
      case OnfiCommand::cache_read_end:
        lead = times_.t_rcbsy;
        break;
      case OnfiCommand::cache_program:
        cached = true;
        lead = times_.t_cbsy;
        [[fallthrough]];
      case OnfiCommand::program:
      case OnfiCommand::copy_back_program:
        duration = op.slc ? times_.slc_program() : times_.program(op.address.page);
        break;
      case OnfiCommand::suspend:
        remaining_ = tenure.array_ready_at - std::max(step.end, progress_from_);
        start = step.end;
        lead = times_.t_suspend;
        break;
      case OnfiCommand::resume:
        lead = times_.t_resume;
        duration = remaining_;
        break;
      default:
        duration = times_.t_erase;
    }
    progress_from_ = start + lead;
    tenure.array_ready_at = progress_from_ + duration;
    delay += to_sc((cached ? progress_from_ : tenure.array_ready_at) - step.end);
  }

  Time read_time(const OnfiStep& step, std::uint32_t page) {
    const Time whole = step.op->slc ? times_.slc_read() : times_.read(page);
    return step.sensed == 0 ? whole : times_.partial(whole, step.sensed);
  }

  ArrayTimes times_;
  Time progress_from_{};
  Time remaining_{};  ///< Of what is suspended.
};

const Registration<DieFactory> datasheet_registration{
    {.name = "datasheet",
     .description = "Array times from the settings nand.t_*, by page type.",
     .make = DieFactory::construct<DatasheetDie>,
     .features = {.multi_plane = true,
                  .cache_read = true,
                  .cache_program = true,
                  .suspend = true,
                  .copy_back = true,
                  .plane_reads = true,
                  .partial_reads = true},
     .least_times = [](const Settings& settings) { return ArrayTimes(settings); }}};

}  // namespace
}  // namespace ssdtlm
