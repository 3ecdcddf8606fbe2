#pragma once

#include <stdexcept>

namespace ssdtlm {

/// Bad usage, settings or input: the user can mend it. Exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The simulated drive misbehaved: wrong data, a broken rule or a stuck request. Exit status 3.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ssdtlm
