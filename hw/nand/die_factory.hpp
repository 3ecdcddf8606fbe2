#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "hw/base/util/registry.hpp"
#include "hw/nand/nand_die.hpp"
#include "hw/nand/nand_features.hpp"

namespace ssdtlm {

/// The optional commands that a die has.
struct DieFeatures {
  bool multi_plane = false;
  bool cache_read = false;
  bool cache_program = false;
  bool suspend = false;
  bool copy_back = false;
  bool plane_reads = false;
  bool partial_reads = false;
};

/// A model of a die, and what its datasheet says.
struct DieFactory {
  std::string name;
  std::string description;
  std::function<std::unique_ptr<NandDie>(const sc_core::sc_module_name&, HardwareContext&,
                                         DiePosition)>
      make;
  DieFeatures features{};
  /// What the ONFI monitor takes for the least busy times.
  std::function<ArrayTimes(const Settings&)> least_times = [](const Settings&) {
    return ArrayTimes();
  };

  template <class Concrete>
  static std::unique_ptr<NandDie> construct(const sc_core::sc_module_name& module,
                                            HardwareContext& context, DiePosition position) {
    return std::make_unique<Concrete>(module, context, position);
  }
};

/// The model that `nand.model` names.
const DieFactory& chosen_die(const Settings& settings);

/// Whether that setting turns on a command which the chosen die lacks.
bool die_lacks(const Settings& settings, std::string_view key);

/// Turns off the commands that are on by default and that the die lacks. Throws an InputError if
/// the user has asked for one.
Settings limit_to_die_features(Settings settings);

}  // namespace ssdtlm
