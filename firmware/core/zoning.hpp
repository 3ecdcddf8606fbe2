#pragma once

#include <cstdint>

#include "firmware/hal/scratch.hpp"
#include "firmware/hal/task.hpp"
#include "hw/protocol/host_command.hpp"

namespace ssdtlm {

/// What the dispatcher needs of zoned namespaces, besides their Ftl.
class Zoning {
 public:
  /// What a command that has been admitted works on.
  struct Extent {
    std::uint64_t sector = 0;
    std::uint64_t sectors = 0;
    Scratch<std::uint32_t> zones;  ///< Those that it finishes, resets or takes offline.
  };

  /// Decides the command's status, and changes the zones' states for it. It does not block, so that
  /// this happens in the order of fetch. `extent` comes with the sectors that the command names.
  virtual void admit(Task& task, HostCommand& command, Extent& extent) = 0;
  /// Carries the action out, once the earlier commands on those zones have ended.
  virtual void manage(Task& task, ZoneAction action, const Extent& extent) = 0;
  /// Makes what `manage` has done durable. With `on_trust` that is left to the capacitors.
  virtual void save_states(Task& task, bool on_trust) = 0;

 protected:
  ~Zoning() = default;
};

}  // namespace ssdtlm
