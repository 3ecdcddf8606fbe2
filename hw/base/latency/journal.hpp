#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string_view>
#include <vector>

#include "hw/base/geometry.hpp"
#include "hw/base/latency/stages.hpp"

namespace ssdtlm {

/// The charges of a latency breakdown in the order of time. Only `ssdtlm explain` asks for one.
class Journal {
 public:
  struct Operation {
    std::string_view command;
    std::string_view cause;
    PageAddress address;
  };

  /// A firmware thread, by its duty: {"request", 17}.
  struct Holder {
    const char* duty = nullptr;
    std::uint64_t number = 0;
  };

  struct Entry {
    Account account;
    Time from;
    Time to;
    const Journal* source;  ///< The flash operation that it was adopted from, or an absorbed part.
    Holder holder{};        ///< Of a wait: the thread that ended it by giving up what it held.
  };

  /// A journal for a part of the work. It lasts as long as this one.
  Journal& branch(std::optional<Operation> of = std::nullopt) {
    branches_.emplace_back().operation = of;
    return branches_.back();
  }

  std::optional<Operation> operation;
  std::vector<Entry> entries;

 private:
  std::list<Journal> branches_;
};

}  // namespace ssdtlm
