#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "hw/context.hpp"
#include "tb/observe/waveform/change_queue.hpp"
#include "tb/observe/waveform/pins.hpp"
#include "tb/observe/waveform/save_file.hpp"
#include "tb/observe/waveform/selection.hpp"

namespace ssdtlm {

struct WaveformPlan {
  std::optional<std::filesystem::path> vcd;
  std::optional<std::filesystem::path> fst;
  bool pins = false;
  std::uint64_t requests = 0;  ///< No request has a higher id.
};

/// Records each channel's bus, and every signal that a part of the drive declares.
class Waveform final : tlm::tlm_analysis_if<BusSpan>,
                       tlm::tlm_analysis_if<Grant>,
                       Signals::Listener {
 public:
  Waveform(const WaveformPlan& plan, const Selection& selection, HardwareContext& hardware);

  void commit(Time end, OutputSet& set);
  void detach(HardwareContext& hardware);

 private:
  struct Bus {
    std::uint32_t phase;
    std::uint32_t owner;
    std::uint32_t cause;
    std::uint32_t request;
    std::uint32_t opcode;
    std::uint32_t busy;
    std::optional<Pins> pins;
  };

  static constexpr std::uint32_t left_out = ~std::uint32_t{0};

  void declare_bus(std::uint32_t channel, const WaveformPlan& plan);
  void open(const WaveformPlan& plan, Window window);
  void write(const BusSpan& span) override;
  void write(const Grant& grant) override;
  void changed(std::size_t signal, Time at, std::uint64_t value) override;

  const Geometry& geometry_;
  const EventQueue& event_queue_;
  WaveLayout layout_;
  ChangeQueue changes_;
  std::vector<std::optional<Bus>> buses_;
  std::vector<std::uint32_t> variable_of_signal_;
  std::vector<std::unique_ptr<SaveFile>> save_files_;
};

}  // namespace ssdtlm
