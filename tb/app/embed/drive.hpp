#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <systemc>
#include <tlm>

#include "hw/base/namespaces.hpp"
#include "hw/base/settings/settings.hpp"
#include "hw/base/util/errors.hpp"
#include "hw/host/command_extension.hpp"
#include "tb/app/output/outputs.hpp"

namespace ssdtlm {

class DriveModel;

/// The settings that `-c` would give: each of `configs` is a preset's name or a JSON file, and
/// later ones override earlier ones. Throws an InputError.
Settings read_settings(const std::vector<std::string>& configs);

/// A whole SSD, hardware and firmware, as a module for a virtual platform: all but its sockets. It
/// stores the bytes that it is given. A simulation may hold any number, which share nothing.
class PlatformDrive : public sc_core::sc_module {
 public:
  ~PlatformDrive() override;

  /// The bytes that the host can address.
  [[nodiscard]] std::uint64_t capacity() const;
  /// Where its namespaces and zones lie among those, in sectors, and its placement handles.
  [[nodiscard]] const Namespaces& namespaces() const;
  /// All its zones as they are now. Unlike a report, this takes no simulated time.
  [[nodiscard]] std::vector<ZoneDescriptor> zones() const;

  /// Has the file written to `address` before the host's first command, in no simulated time. Only
  /// during elaboration. Throws an InputError if it cannot be read or does not fit.
  void load_image(const std::string& path, std::uint64_t address = 0);

  /// The figures that `ssdtlm counters` lists, from time zero until now. One that has no meaning
  /// yet, such as a ratio of nothing, is left out.
  [[nodiscard]] std::map<std::string, double> statistics() const;

  /// What a reader of those figures should know, such as settings that had no effect.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Opens the files that `ssdtlm run` would write with these options, and records into them. Only
  /// once, during elaboration. Throws an InputError for a file that it cannot or must not write.
  void record(const Outputs& outputs);

  /// Ends the recording, and puts its files in place; without this call there are none. The
  /// simulation may go on. Returns the results' warnings. Throws std::system_error if the disk is
  /// full.
  std::vector<std::string> write_results();

 protected:
  PlatformDrive(const sc_core::sc_module_name& name, const Settings& settings);

  DriveModel& model();
  /// The logical block to which an image is padded in a zone. By default it is a sector.
  void set_block_size(std::uint32_t bytes);
  /// The model's socket, behind its monitor if it has one.
  tlm::tlm_target_socket<>& port();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

/// A drive to which each transaction is a command.
class Drive final : public PlatformDrive {
 public:
  /// Throws an InputError for settings that cannot work.
  Drive(const sc_core::sc_module_name& name, const Settings& settings);

  /// Follows the base protocol, blocking and non-blocking. Addresses and lengths are in bytes, and
  /// multiples of 512.
  tlm::tlm_target_socket<> host{"host"};
};

}  // namespace ssdtlm
