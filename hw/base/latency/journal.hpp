#pragma once

#include <cstdint>
#include <list>
#include <memory>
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

  /// What a holder chiefly did while another waited for it.
  struct Link {
    Holder holder;
    Account account;
    Time from;
    Time to;
    std::optional<Operation> operation;
  };

  /// The holder of a wait, the one that it waited for, and so on.
  struct Chain {
    static constexpr std::size_t before_gap = 2;

    std::vector<Link> links;
    std::uint64_t left_out = 0;  ///< From a long chain, after the first `before_gap` links.
  };
  using Behind = std::shared_ptr<const Chain>;

  struct Entry {
    Account account;
    Time from;
    Time to;
    const Journal* source;  ///< The flash operation that it was adopted from, or an absorbed part.
    Behind behind{};        ///< Of a wait for a holder.
  };

  /// The chain for one who has waited from `from` to `to` for `holder`, whose journal this is. Null
  /// if that did nothing then.
  [[nodiscard]] Behind chain(Holder holder, Time from, Time to) const;

  /// Keeps the journal of a background thread from growing for ever.
  void forget_old_entries();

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
