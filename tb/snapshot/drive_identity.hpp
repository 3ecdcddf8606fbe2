#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hw/base/archive.hpp"

namespace ssdtlm {

class DriveModel;
class RequestSource;

/// The writes with which preconditioning begins. All that the load adds to a drive is in them.
struct FirstWrites {
  /// Reads them to their end. How they are cut into requests makes no difference.
  static FirstWrites of(RequestSource& writes);

  bool operator==(const FirstWrites&) const = default;

  std::uint64_t sectors = 0;
  std::uint64_t hash = 0;
};

/// All that decides the state in which preconditioning leaves a drive.
struct DriveIdentity {
  struct Entry {
    void persist(Archive& archive) { archive(key, value, is_default); }

    std::string key;
    std::string value;  ///< As users spell it.
    bool is_default = false;
  };

  static DriveIdentity of(const DriveModel& drive, FirstWrites first_writes);

  void persist(Archive& archive);

  /// How the drive of a run differs from this one, a line each, with both values.
  [[nodiscard]] std::vector<std::string> differences(const DriveModel& drive,
                                                     FirstWrites writes) const;
  /// The same for drives that do not differ, if they have the same `simulator`.
  [[nodiscard]] std::string key() const;

  std::string version;    ///< Of the program that ages it.
  std::string simulator;  ///< That program's hash.
  std::vector<Entry> settings;
  bool expects_cuts = false;
  FirstWrites first_writes;
};

}  // namespace ssdtlm
