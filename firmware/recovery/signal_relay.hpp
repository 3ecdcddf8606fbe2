#pragma once

#include <cstddef>
#include <cstdint>

#include "hw/base/stats/signals.hpp"

namespace ssdtlm {

/// Lets the firmware that is built after a power cut drive the signals of the first one, since a
/// waveform's signals can be declared only once.
class SignalRelay final : public Signals::Listener {
 public:
  /// Just before the first firmware declares its signals in `outer`.
  explicit SignalRelay(Signals& outer) : outer_(outer), first_(outer.declarations().size()) {}

  /// For the next firmware to declare its signals in. The last one must be gone.
  Signals& fresh() { return inner_ = Signals(); }

  /// Follows its construction.
  void connect() {
    const auto& declared = inner_.declarations();
    for (std::size_t index = 0; index < declared.size(); ++index)
      changed(index, {}, declared[index].initial);
    inner_.listen(*this);
  }

  void changed(std::size_t signal, Time at, std::uint64_t value) override {
    outer_.declared(first_ + signal).set(value, at);
  }

 private:
  Signals& outer_;
  std::size_t first_;
  Signals inner_;
};

}  // namespace ssdtlm
