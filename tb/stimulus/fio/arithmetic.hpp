#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace ssdtlm {

/// The whole part of an expression of a job file, such as "(2 * 4k + 512)". `unit` gives the worth
/// of the letters that follow a number. Throws an InputError.
///
/// The grammar is fio's own, with units and with whole quotients of whole numbers, so no library
/// for expressions reads it.
std::uint64_t evaluate_fio_arithmetic(std::string_view text,
                                      const std::function<std::uint64_t(std::string_view)>& unit);

}  // namespace ssdtlm
