#include "firmware/firmware.hpp"

#include <utility>

#include "firmware/buffer/write_buffer.hpp"
#include "firmware/core/ram_budget.hpp"
#include "firmware/core/scheme_defaults.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting ftl_scheme{
    {.key = "ftl.scheme",
     .initial = "page",
     .choices = Registry<FtlFactory>::names,
     .description = "The flash translation layer; see `ssdtlm list ftl`."}};

std::unique_ptr<Ftl> make_scheme(FirmwareContext& context) {
  auto scheme = Registry<FtlFactory>::find(context.settings.get(ftl_scheme)).make(context);
  close_ram_budget(context);
  return with_write_buffer(context, std::move(scheme));
}

}  // namespace

Settings with_scheme_defaults(Settings settings) {
  const auto& schemes = Registry<SchemeDefaults>::all();
  const auto found = schemes.find(settings.get(ftl_scheme));
  if (found != schemes.end()) found->second.apply(settings);
  return settings;
}

Firmware::Firmware(const Environment& environment, Hal& hal)
    : context_(environment, hal), ftl_(make_scheme(context_)), dispatcher_(context_, *ftl_) {}

void Firmware::drain() {
  context_.hal.start({Party::host_write, "drain"}, [this](Task& task) { ftl_->flush(task); });
}

void Firmware::go_cold() {
  context_.hal.start({Party::host_write, "going cold"}, [this](Task& task) {
    ftl_->flush(task);
    ftl_->go_cold(task);
  });
}

void Firmware::end_preconditioning() {
  context_.idle.suspend(false);
  for (const auto& handler : context_.at_start) handler();
}

}  // namespace ssdtlm
