#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hw/base/stats/signals.hpp"

namespace ssdtlm {

/// Lets one firmware after another drive the same signals of a waveform, which can be declared
/// only once.
class SignalRelay final : public Signals::Listener {
 public:
  explicit SignalRelay(Signals& outer) : outer_(outer) {}

  /// For the next firmware to declare its signals in. The last one must be gone.
  Signals& fresh() { return inner_ = Signals(); }

  /// Follows its construction.
  void connect() {
    const auto& declared = inner_.declarations();
    for (std::size_t index = 0; index < declared.size(); ++index) {
      if (index == signals_.size()) signals_.push_back(outer_.declare(declared[index]));
      signals_[index].set(declared[index].initial);
    }
    inner_.listen(*this);
  }

  void changed(std::size_t signal, Time at, std::uint64_t value) override {
    signals_[signal].set(value, at);
  }

 private:
  Signals& outer_;
  Signals inner_;
  std::vector<Signal> signals_;
};

}  // namespace ssdtlm
