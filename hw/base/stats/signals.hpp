#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hw/base/util/units.hpp"

namespace ssdtlm {

/// The levels that parts of a drive show in the waveform, such as a buffer's fill.
class Signals {
 public:
  struct Declaration {
    std::string path;                          ///< Dotted: "firmware.buffer.bytes".
    std::span<const std::string_view> states;  ///< The names of its values, if they have any.
    std::uint64_t initial = 0;
    unsigned bits = 32;  ///< Of a number, up to 63. Higher bits of its values are lost.
  };

  class Listener {
   public:
    virtual ~Listener() = default;
    /// An `at` in the past means now.
    virtual void changed(std::size_t signal, Time at, std::uint64_t value) = 0;
  };

  /// With no listener, setting it costs a branch.
  class Signal {
   public:
    /// Takes effect now, or `at` a later time. It withdraws the changes set for after that.
    void set(std::uint64_t value, Time at = {}) const {
      if (owner_->listener_ != nullptr) owner_->listener_->changed(index_, at, value);
    }

    [[nodiscard]] bool recorded() const { return owner_->listener_ != nullptr; }

    /// Has the value for a while, and is zero afterwards.
    void pulse(Time from, Time to, std::uint64_t value = 1) const {
      if (owner_->listener_ == nullptr || from == to) return;
      set(value, from);
      set(0, to);
    }

   private:
    friend class Signals;
    Signal(const Signals& owner, std::size_t index) : owner_(&owner), index_(index) {}

    const Signals* owner_;
    std::size_t index_;
  };

  /// Only while the drive is being built.
  Signal declare(Declaration declaration) {
    declarations_.push_back(std::move(declaration));
    return {*this, declarations_.size() - 1};
  }
  /// One that is 0 or 1.
  Signal declare_flag(std::string path, bool initial = false) {
    return declare({.path = std::move(path), .initial = initial ? 1U : 0U, .bits = 1});
  }

  /// The one at that place of `declarations`.
  [[nodiscard]] Signal declared(std::size_t index) const { return {*this, index}; }

  [[nodiscard]] const std::vector<Declaration>& declarations() const { return declarations_; }
  void listen(Listener& listener) { listener_ = &listener; }
  void stop_listening() { listener_ = nullptr; }

 private:
  std::vector<Declaration> declarations_;
  Listener* listener_ = nullptr;
};

using Signal = Signals::Signal;

}  // namespace ssdtlm
