#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hw/base/settings/settings.hpp"
#include "hw/base/util/archive.hpp"

namespace ssdtlm {

class DriveModel;

/// The writes with which preconditioning begins. All that the load adds to a drive is in them.
struct FirstWrites {
  bool operator==(const FirstWrites&) const = default;

  std::uint64_t sectors = 0;
  std::uint64_t hash = 0;
};

/// All that decides the state in which preconditioning leaves a drive.
struct DriveIdentity {
  struct Entry {
    void persist(Archive& archive) { archive(key, value, is_default); }

    std::string key;
    std::string value;        ///< As users spell it.
    bool is_default = false;  ///< Under `defaults=plain`.
  };

  /// `given` are the settings that the drive was built from.
  static DriveIdentity of(const Settings& given, const DriveModel& drive, FirstWrites first_writes,
                          std::string simulator);

  void persist(Archive& archive);

  /// Sets what `run` leaves open to the values of this drive.
  void complete(Settings& run) const;

  /// How the drive of a run differs from this one, a line each, with both values.
  [[nodiscard]] std::vector<std::string> differences(const DriveModel& drive,
                                                     FirstWrites writes) const;
  /// The same for drives that do not differ, if they have the same `simulator`.
  [[nodiscard]] std::string key() const;

  std::string version;          ///< Of the program that ages it.
  std::string simulator;        ///< That program's hash.
  std::vector<Entry> settings;  ///< Those that must agree.
  /// Every setting of the drive, its timing too, as it was given: a word is still a word.
  std::map<std::string, std::string> config;
  bool expects_cuts = false;
  FirstWrites first_writes;

 private:
  void upgrade_from_version_1();
};

}  // namespace ssdtlm
