// One mapping unit to a slot. The map is all its state, so it recovers, and starts from a computed
// state, wherever its map can.

#include <utility>

#include "firmware/computed/computed_state.hpp"
#include "firmware/core/placement_handles.hpp"
#include "firmware/page_mapped/map_design.hpp"
#include "firmware/page_mapped/page_mapped_ftl.hpp"

namespace ssdtlm {
namespace {

class PlainLayout : public PageMappedFtl {
 public:
  PlainLayout(FirmwareContext& context, const MakeMapStore& make_store,
              std::uint32_t host_streams = 1)
      : PageMappedFtl(context, make_store(), host_streams, Numbering::any, 1) {
    map_->offer_slack();
  }

  [[nodiscard]] bool can_compute(const StateOrder& order) const override {
    return space_.can_compute(order.steady, order.units) && map_->can_compute(order);
  }

  void compute() override {
    const StateOrder& order = context_.computed->order();
    if (order.steady) space_.compute_wear(order.units);
    map_->compute();
    context_.host_writes = space_.compute(order.units);
  }

  void persist(Archive& archive) override { persist_map_and_space(archive); }
};

/// With a stream for each of FDP's handles.
class PlacedLayout final : public PlainLayout {
 public:
  PlacedLayout(FirmwareContext& context, const MakeMapStore& make_store,
               std::unique_ptr<PlacementHandles> handles)
      : PlainLayout(context, make_store, context.fdp.handles), handles_(std::move(handles)) {}

  /// The pieces of a command, and those of a batch of the buffer, all go to one place.
  void write(Task& task, std::span<Piece> pieces) override {
    const PlacementId id = pieces.front().placement;
    complete_units(task, pieces);
    Scratch<Slot> slots;
    for (Piece& piece : pieces)
      handles_->mark((slots.emplace_back() = slot_for(piece)).spare, id.handle);
    const auto placed = [&](const Spare& spare, SlotId slot) {
      handles_->count_program(spare);
      map_->assign(task, {MapKey{spare.address}, slot});
    };
    space_.append(task, Cause::host, slots.all(), placed, host_stream(id.handle),
                  {.set = handles_->group_of(id)});
  }

  void relocate(Task& task, std::span<const Move> moves) override {
    for (const Move& move : moves) handles_->count_copy(move.spare);
    PlainLayout::relocate(task, moves);
  }

 private:
  std::unique_ptr<PlacementHandles> handles_;
};

const Registration<LayoutFactory> plain_layout{
    {"plain", "A unit to a slot.",
     [](FirmwareContext& context, const MakeMapStore& make_store) -> std::unique_ptr<Ftl> {
       if (auto handles = PlacementHandles::make(context))
         return std::make_unique<PlacedLayout>(context, make_store, std::move(handles));
       return std::make_unique<PlainLayout>(context, make_store);
     }}};

}  // namespace
}  // namespace ssdtlm
