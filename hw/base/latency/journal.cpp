#include "hw/base/latency/journal.hpp"

#include <algorithm>
#include <span>

namespace ssdtlm {
namespace {

/// Of a thread that runs for long, only so many of the latest entries are kept, or searched.
constexpr std::size_t most_entries = 1024;
/// A line of threads makes a chain as long as itself. Its ends tell all.
constexpr std::size_t most_links = 8;

/// Finds what a holder chiefly did between two times.
struct Search {
  Time from;
  Time to;
  bool passes_old_chains = false;

  /// Its chain has ended before this stretch began.
  [[nodiscard]] bool has_old_chain(const Journal::Entry& entry) const {
    return entry.behind && entry.behind->links.back().to < from;
  }

  [[nodiscard]] Time weight(const Journal::Entry& entry) const {
    if (passes_old_chains && has_old_chain(entry)) return {};
    return std::clamp(entry.to, from, to) - std::clamp(entry.from, from, to);
  }

  /// The longest entry of the account that took longest. Null if there is none.
  [[nodiscard]] const Journal::Entry* chief_entry(const Journal& journal) const {
    std::span<const Journal::Entry> entries = journal.entries;
    entries = entries.last(std::min(entries.size(), most_entries));
    entries = {std::ranges::upper_bound(entries, from, {}, &Journal::Entry::to), entries.end()};
    StageTimes times{};
    for (const Journal::Entry& entry : entries) times.of(entry.account) += weight(entry);
    const auto* const longest = std::ranges::max_element(times);
    if (*longest == Time{}) return nullptr;
    const auto account = static_cast<std::size_t>(longest - times.begin());
    const Journal::Entry& chief = *std::ranges::max_element(entries, {}, [&](const auto& entry) {
      return entry.account.index() == account ? weight(entry) : Time{};
    });
    const bool has_parts = chief.source != nullptr && !chief.source->operation;
    return has_parts ? chief_entry(*chief.source) : &chief;
  }
};

}  // namespace

Journal::Behind Journal::chain(Holder holder, Time from, Time to) const {
  Search search{from, to};
  const Entry* entry = search.chief_entry(*this);
  if (entry == nullptr) return nullptr;
  // A line that never empties would lead back to its very first holder. A later one that has done
  // about as much takes that one's place.
  if (search.has_old_chain(*entry)) {
    search.passes_old_chains = true;
    const Link& old_end = entry->behind->links.back();
    const Entry* own = search.chief_entry(*this);
    if (own != nullptr && search.weight(*own) >= (old_end.to - old_end.from) / 2) entry = own;
  }
  auto chain = entry->behind ? std::make_shared<Chain>(*entry->behind) : std::make_shared<Chain>();
  std::vector<Link>& links = chain->links;
  links.insert(links.begin(),
               {holder, entry->account, std::max(entry->from, from), std::min(entry->to, to),
                entry->source != nullptr ? entry->source->operation : std::nullopt});
  if (links.size() > most_links) {
    links.erase(links.begin() + Chain::before_gap);
    ++chain->left_out;
  }
  return chain;
}

void Journal::forget_old_entries() {
  if (entries.size() < 2 * most_entries) return;
  const std::span<const Entry> old = std::span(entries).first(most_entries);
  // Branches are adopted in the order of their making, so nothing refers to the earlier ones.
  const auto last = std::find_if(old.rbegin(), old.rend(),
                                 [](const Entry& entry) { return entry.source != nullptr; });
  while (last != old.rend() && &branches_.front() != last->source) branches_.pop_front();
  entries.erase(entries.begin(), entries.begin() + most_entries);
}

}  // namespace ssdtlm
