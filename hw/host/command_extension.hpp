#pragma once

#include <cstdint>

#include <tlm>

namespace ssdtlm {

/// An ignorable extension that asks a drive for more than a plain read or write.
struct CommandExtension : tlm::tlm_extension<CommandExtension> {
  enum class Kind : std::uint8_t {
    /// As without the extension, for payloads that keep theirs in a pool.
    none,
    /// With TLM_WRITE_COMMAND: the response waits until the data is in flash.
    force_unit_access,
    /// With TLM_IGNORE_COMMAND: the payload's address and length read as zeros from now on.
    trim,
    /// With TLM_IGNORE_COMMAND: the response waits until all completed writes are in flash.
    flush,
  };

  explicit CommandExtension(Kind asked = Kind::none) : kind(asked) {}

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new CommandExtension(kind);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    kind = static_cast<const CommandExtension&>(other).kind;
  }

  Kind kind;
};

}  // namespace ssdtlm
