#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hw/base/namespaces.hpp"
#include "tb/observe/host_request.hpp"

namespace ssdtlm {

class Archive;

/// What a drive must answer to each command, by NVMe's Zoned Namespace command set and its rules
/// for placement handles. It shares no code with the firmware's zones, and knows nothing of data.
class ZoneModel {
 public:
  explicit ZoneModel(const Namespaces& namespaces);

  /// Carries out a command whose sectors lie within its namespace. Call it in the order of fetch.
  void predict(const HostCommand& command, Prediction& prediction);

  [[nodiscard]] const ZoneLayout& layout() const { return namespaces_.zones(); }
  [[nodiscard]] const std::vector<ZoneDescriptor>& zones() const { return zones_; }
  /// Puts a zone into that state, whatever the limits: after a recovery, or for a computed state.
  void assume(std::uint32_t zone, ZoneDescriptor descriptor);

  void persist(Archive& archive);

 private:
  /// What the zones of one namespace hold of its limits.
  struct Resources {
    std::uint32_t open = 0;
    std::uint32_t active = 0;
    std::vector<std::uint32_t> implicit;  ///< The implicitly opened zones, the oldest first.
  };

  [[nodiscard]] CommandStatus read(std::uint64_t sector, std::uint32_t sectors) const;
  CommandStatus write(const HostCommand& command, std::uint64_t sector, Prediction& prediction);
  CommandStatus manage(const HostCommand& command, std::uint64_t sector, Prediction& prediction);
  CommandStatus manage_all(ZoneAction action, std::uint32_t first, Prediction& prediction);
  CommandStatus act(ZoneAction action, std::uint32_t zone);
  CommandStatus make_room_to_open(std::uint32_t zone);
  void enter(std::uint32_t zone, ZoneState state);
  Resources& resources_of(std::uint32_t zone) { return resources_[zone / layout().zones]; }

  Namespaces namespaces_;
  std::vector<ZoneDescriptor> zones_;
  std::vector<Resources> resources_;
};

std::string describe(const ZoneDescriptor& zone);

/// Throws a Fault unless a completed command has the predicted status, address and report. A read
/// may also have met data that ECC could not correct.
void check_outcome(const Prediction& prediction, const HostCommand& completed);

}  // namespace ssdtlm
