#include "firmware/superblocks/stripe_parity.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {

StripeParity::StripeParity(const Environment& environment, Hal& below, const SuperblockMap& map)
    : below_(below),
      map_(map),
      flash_(map.flash()),
      rebuilt_(environment.statistics.counter("parity.slots_rebuilt",
                                              "Unreadable slots that their stripe has rebuilt.")),
      beyond_repair_(environment.statistics.counter(
          "parity.slots_lost", "Those that it could not, as it had lost a second page.")) {}

StripeParity::Key StripeParity::key_of(PageAddress page, bool slc) const {
  const StripeLayout::Place place = map_.layout(slc).place(page.page);
  return {page.plane, page.block, map_.layout(slc).parity_page(place.row, place.cell.stripe)};
}

void StripeParity::add(PageAddress page, const FlashOp& program) {
  const auto [entry, is_new] = open_.try_emplace(key_of(page, program.slc));
  Stripe& stripe = entry->second;
  if (is_new) {
    stripe.slc = program.slc;
    stripe.sums.assign(flash_.slots_per_page, Parity(flash_.sectors_per_slot()));
    stripe.programs.reserve(map_.shape().stripe - 1);
  }
  for (std::size_t slot = 0; slot < stripe.sums.size(); ++slot)
    stripe.sums[slot].add(program.slots[slot]);
  stripe.programs.push_back(&program);
  ++stripe.under_way;
  if (stripe.programs.size() + 1 == map_.shape().stripe) complete_.push_back(entry);
}

void StripeParity::write_complete_stripes(Time now) {
  for (const auto entry : complete_) {
    auto& [key, stripe] = *entry;
    FlashOp& op = below_.new_op(FlashCommand::program, Cause::parity,
                                map_.physical({key.set, key.block, key.parity_page}, stripe.slc));
    op.slc = stripe.slc;
    for (const Parity& sum : stripe.sums) op.slots.push_back(sum.parity_slot());
    stripe.closed = true;
    ++stripe.under_way;
    parity_programs_.emplace(&op, entry);
    op.breakdown.start(now);
    send(op);
    below_.submit(op);
  }
  complete_.clear();
}

void StripeParity::returned(FlashOp& parity) {
  program_ended(parity_programs_.extract(&parity).mapped());
  below_.release_op(parity);
}

void StripeParity::programmed(PageAddress page, bool slc) {
  const auto entry = open_.find(key_of(page, slc));
  const StripeLayout::Place place = map_.layout(slc).place(page.page);
  const std::vector<std::uint32_t>& members = map_.layout(slc).members(place.cell.stripe);
  entry->second.programs[std::ranges::lower_bound(members, place.column) - members.begin()] =
      nullptr;
  program_ended(entry);
}

void StripeParity::abandon(PageAddress block) {
  const auto end = open_.lower_bound({block.plane, block.block + 1});
  for (auto entry = open_.lower_bound({block.plane, block.block}); entry != end;)
    entry = entry->second.closed ? std::next(entry) : open_.erase(entry);
}

void StripeParity::program_ended(Stripes::iterator stripe) {
  if (--stripe->second.under_way == 0 && stripe->second.closed) open_.erase(stripe);
}

void StripeParity::gather(FlashBatch& batch, PageAddress page, const FlashOp& read,
                          std::vector<Parity>& sums) {
  const std::uint32_t first = read.first_sector / flash_.sectors_per_slot();
  const auto add_read = [&](std::uint32_t other) {
    // A request waits for these as for the read itself, so they keep its cause.
    FlashOp& op = batch.add(FlashCommand::read, read.cause,
                            map_.physical({page.plane, page.block, other}, read.slc));
    op.slc = read.slc;
    op.first_sector = first * flash_.sectors_per_slot();
    op.sectors = static_cast<std::uint32_t>(sums.size()) * flash_.sectors_per_slot();
  };
  const Key key = key_of(page, read.slc);
  const auto entry = open_.find(key);
  const Stripe* in_ram = entry == open_.end() ? nullptr : &entry->second;
  if (in_ram == nullptr) {
    add_read(key.parity_page);
  } else {
    std::copy_n(in_ram->sums.begin() + first, sums.size(), sums.begin());
  }
  const StripeLayout::Place place = map_.layout(read.slc).place(page.page);
  const std::vector<std::uint32_t>& members = map_.layout(read.slc).members(place.cell.stripe);
  const std::size_t written = in_ram == nullptr ? members.size() : in_ram->programs.size();
  for (std::size_t member = 0; member < written; ++member) {
    if (members[member] == place.column) continue;
    if (const FlashOp* program = in_ram == nullptr ? nullptr : in_ram->programs[member]) {
      for (std::size_t slot = 0; slot < sums.size(); ++slot)
        sums[slot].add(program->slots[first + slot]);
    } else {
      add_read(page.page - place.column + members[member]);
    }
  }
}

void StripeParity::rebuild(Task& task, PageAddress page, FlashOp& read) {
  std::vector<Parity> sums(read.slots.size(), Parity(flash_.sectors_per_slot()));
  FlashBatch batch(below_, task);
  gather(batch, page, read, sums);
  batch.run();
  for (std::size_t slot = 0; slot < sums.size(); ++slot) {
    if (!read.slots[slot].data.has_lost_sectors()) continue;
    bool whole = true;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const Slot& other = batch[index].slots[slot];
      // A power cut leaves stripes with erased pages.
      whole &= other.spare.kind != SlotKind::erased && !other.data.has_lost_sectors();
      if (other.spare.kind == SlotKind::parity) {
        sums[slot].add_parity(other);
      } else {
        sums[slot].add(other);
      }
    }
    if (whole) read.slots[slot] = sums[slot].remainder();
    ++(whole ? rebuilt_ : beyond_repair_);
  }
}

void StripeParity::persist(Archive& archive) {
  std::vector<std::pair<Key, Stripe>> stripes(open_.begin(), open_.end());
  archive.list(stripes, [&](std::pair<Key, Stripe>& entry) {
    auto& [key, stripe] = entry;
    std::uint64_t written = stripe.programs.size();
    archive(key.set, key.block, key.parity_page, stripe.slc, written);
    archive.require(written < map_.shape().stripe - 1, "a stripe is too long");
    stripe.programs.resize(written);
    stripe.sums.resize(flash_.slots_per_page, Parity(flash_.sectors_per_slot()));
    for (Parity& sum : stripe.sums) archive(sum);
  });
  open_ = Stripes(stripes.begin(), stripes.end());
}

}  // namespace ssdtlm
