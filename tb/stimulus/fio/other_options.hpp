#pragma once

#include <string>
#include <vector>

#include "tb/stimulus/fio/value.hpp"

namespace ssdtlm {

/// For an option that is not played. Throws an InputError unless it cannot matter to a drive; for
/// an unknown one, with the nearest name among all that fio has.
void pass_over_fio_option(const std::string& option, const FioValue& value,
                          std::vector<std::string> played);

}  // namespace ssdtlm
