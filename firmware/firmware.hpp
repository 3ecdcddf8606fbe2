#pragma once

#include <cstdint>
#include <memory>

#include "firmware/core/context.hpp"
#include "firmware/core/dispatcher.hpp"
#include "firmware/core/wear_report.hpp"

namespace ssdtlm {

/// The settings, with what the chosen scheme decides for the whole drive.
Settings with_scheme_defaults(Settings settings);

/// All of a drive's firmware. Between commands, once its background jobs have ended, no state of it
/// lives on any thread's stack.
class Firmware {
 public:
  Firmware(const Environment& environment, Hal& hal);

  [[nodiscard]] std::uint32_t exported_units() const { return context_.units; }

  [[nodiscard]] const FirmwareContext& context() const { return context_; }

  void accept(HostCommand& command) { dispatcher_.accept(command); }
  void erased(PageAddress block) { wear_.erased(block); }

  /// Starts a job that writes out whatever is only in RAM.
  void drain();
  /// Starts a job that does the same, and then empties every cache.
  void go_cold();

  /// Both need the drive to be at rest.
  void begin_preconditioning() { context_.idle.suspend(true); }
  void end_preconditioning();

 private:
  FirmwareContext context_;
  std::unique_ptr<Ftl> ftl_;
  Dispatcher dispatcher_;
  WearReport wear_{context_};
};

}  // namespace ssdtlm
