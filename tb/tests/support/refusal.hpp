#pragma once

#include <string>

#include <gmock/gmock.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm::test {

/// The message of the InputError that `action` must throw.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "the input was accepted";
  return {};
}

}  // namespace ssdtlm::test
