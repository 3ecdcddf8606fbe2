// Uses every name that docs/extending.md promises, as a user's code would. It is never run: that it
// compiles shows the names to be there, and that the plugin loads shows the library to export them.
// Lines may be added to this file. One that must change breaks somebody's code.

#include <ssdtlm/arbiter.hpp>
#include <ssdtlm/drive.hpp>
#include <ssdtlm/ftl.hpp>
#include <ssdtlm/gc.hpp>
#include <ssdtlm/hw.hpp>
#include <ssdtlm/nvme.hpp>
#include <ssdtlm/scheduler.hpp>

namespace promised {

using namespace ssdtlm;

template <class... Values>
void use(const Values&... /*values*/) {}

void settings(const Settings& all) {
  const SettingSpec spec{
      .key = "a.b", .initial = "", .min = "", .max = "", .choices = one_of({}), .description = ""};
  use<bool, double, std::string>(all.get(FlagSetting(spec)), all.get(NumberSetting(spec)),
                                 all.get(ChoiceSetting(spec)));
  use<std::uint64_t, std::uint32_t>(all.get(CountSetting(spec)), all.get32(SizeSetting(spec)));
  use<std::string, Time>(all.get(TextSetting(spec)), all.get(DurationSetting(spec)));
  use<std::exception, std::exception>(InputError(""), Fault(""));
  use(divide_up(sector_size, 1), raw(LogicalUnit{}), raw(PlaneId{}), raw(SlotId{no_slot}));
}

void shared_parts(FirmwareContext& context) {
  const Geometry& g = context.geometry;
  use(g.channels, g.dies, g.planes, g.blocks_per_plane, g.pages_per_block, g.page_size);
  use(g.slot_size, g.slots_per_page, g.slots_per_block(), g.sectors_per_slot(), g.slots());
  use<std::uint32_t, std::uint64_t, Settings>(context.units, context.host_writes, context.settings);
  use<std::uint64_t>(context.count_host_write());
  ++context.statistics.counter("", "");
  context.statistics.constant("", "", 0);
  context.signals.declare({.path = ""}).set(0);
  use<Signal>(context.signals.declare_flag(""));
  Random& random = context.random.stream("");
  use(random.below(1), random.fraction());
}

void firmware(FirmwareContext& context, Task& task) {
  for (const Cost cost : {context.cost(cycle_setting("", "", "")), context.cost(map_update_cycles),
                          context.cost(flash_op_cycles), map_lookup_cost(context),
                          victim_search_cost(context), gc_slot_cost(context)})
    task.spend(cost, 2);
  task.look_up(2);
  task.look_up_entries(2);
  task.settle();
  task.wait_until(Stage::space_wait, "", [] { return true; });
  task.wait_until(Stage::map_miss, "", [] { return true; });
  task.wake();
  MeteredTable<std::uint32_t> table(context, 1);
  table.at(task, 0) = table.get(task, 0);
  context.claim_ram(ram_left(context).value_or(0));
}

struct Layout final : PageMappedFtl {
  Layout(FirmwareContext& context, const MakeMapStore& make_map)
      : PageMappedFtl(context, std::unique_ptr<MapStore>(make_map()), 2) {}
  void write(Task& task, std::span<Piece> pieces) override {
    complete_units(task, pieces);
    place_units(task, pieces, Stream{host_stream(context().units)});
  }
  void persist(Archive& archive) override { persist_map_and_space(archive); }
};

struct Scheme final : Ftl, SlotOwner {
  explicit Scheme(FirmwareContext& context) : space(context, *this, 2) {}
  void read(Task& task, std::span<Piece> pieces) override {
    Piece& piece = pieces.front();
    SlotRead read{.slot = no_slot, .first = piece.first, .sectors = piece.sectors};
    space.read(task, Cause::rmw, {&read, 1});
    piece.data = read.contents.data.slice(0, 1).overlaid(1, 0, 1, Data());
    piece.unmapped = true;
  }
  void write(Task& task, std::span<Piece> pieces) override {
    Slot slot{.data = Data(),
              .spare = {.address = raw(pieces[0].unit), .kind = SlotKind::data, .sequence = 0}};
    const auto placed = [](const Spare&, SlotId) {};
    space.append(task, Cause::host, {&slot, 1}, placed, host_stream(1));
  }
  void relocate(Task& /*task*/, std::span<const Move> moves) override {
    space.invalidate(moves[0].spare.address != 0 ? moves[0].from : moves[0].to);
  }
  void trim(Task& /*task*/, LogicalUnit /*first*/, std::uint32_t /*units*/) override {}
  void flush(Task& /*task*/) override {}
  void go_cold(Task& /*task*/) override {}
  void persist(Archive& archive) override {
    std::vector<std::string> words;
    archive.require(archive.section("scheme", 2) == 2 || archive.restoring(), "");
    archive(space, words);
    archive.list(words, [&](std::string& word) { archive(word); });
  }

  FlashSpace space;
};

void flash(FirmwareContext& context, Task& task) {
  FlashBatch batch(context.hal, task);
  FlashOp& op = batch.add(FlashCommand::read, Cause::gc,
                          PageAddress{.plane = PlaneId{}, .block = 0, .page = 0});
  op.first_sector = op.sectors = 1;
  op.slots.push_back({.spare = {.kind = SlotKind::padding}});
  batch.run();
  use(batch[batch.size()].failed, op.command, op.cause, op.address);
  use(FlashCommand::program, FlashCommand::erase, FlashCommand::copy_back);
  use(Cause::merge, Cause::map, Cause::wear, Cause::bad_block, Cause::recovery);
  use(factory_bad_blocks(context.settings, context.geometry, PlaneId{}),
      most_grown_bad_blocks_per_plane(context.settings, context.geometry));
  context.require_spare(0);
}

struct Victims final : VictimPolicy {
  Victims(FirmwareContext& /*context*/, const BlockTable& blocks) {
    use(blocks[0].valid, blocks[0].erases, blocks[0].filled_at);
  }
  void add(std::uint32_t /*block*/) override {}
  void invalidated(std::uint32_t /*block*/) override {}
  void remove(std::uint32_t /*block*/) override {}
  std::uint32_t choose(std::uint64_t& examined) override { return examined++; }
};

struct Pace final : GcPace {
  bool wants_victim(const FreeSpace& space) override {
    use(space.blocks, space.pages, space.block_pages, space.host_streams, space.threshold,
        space.usual_gain);
    return space.collecting;
  }
  double allowance(const Collection& collection) override {
    use<FreeSpace>(collection.at_start);
    use(collection.gain, collection.done);
    return unlimited;
  }
};

struct Order final : Scheduler {
  explicit Order(const Settings& /*settings*/) {}
  [[nodiscard]] std::size_t next(const DieQueue& queue) const override {
    use<FlashOp>(queue[queue.size() - 1]);
    return 0;
  }
};

struct Grants final : Arbiter {
  std::size_t choose(std::span<const Tenure* const> waiting) override {
    const Tenure& tenure = *waiting[0];
    use<Time, Time, Time>(tenure.requested, tenure.command_time, tenure.transfer_time);
    return tenure.die;
  }
};

void registrations(FirmwareContext& context) {
  use(Registration<FtlFactory>({"", "", FtlFactory::construct<Scheme>}),
      Registration<LayoutFactory>({"", "", LayoutFactory::construct<Layout>}),
      Registration<VictimPolicyFactory>({"", "", VictimPolicyFactory::construct<Victims>}),
      Registration<GcPaceFactory>({"", "", GcPaceFactory::construct<Pace>}),
      Registration<SchedulerFactory>({"", "", SchedulerFactory::construct<Order>}),
      Registration<ArbiterFactory>({"", "", ArbiterFactory::construct<Grants>}));
  use<std::unique_ptr<Ftl>>(compose_page_mapped(context, {.layout = "", .store = ""}));
}

struct OwnDie final : NandDie {
  OwnDie(const sc_core::sc_module_name& name, HardwareContext& context, DiePosition position)
      : NandDie(name, context, position) {
    EventQueue& events = context.event_queue;
    Timer timer(events, [] {});
    timer.fire_at(events.time_after(events.delay_until(events.now())));
    timer.cancel();
    use(position.channel, position.chip, position.die, context.settings, context.statistics,
        context.signals, context.random);
  }
  void operate(Tenure& tenure, sc_core::sc_time& delay) override {
    const OnfiStep& step = tenure.steps.back();
    delay += to_sc(from_sc(delay));
    use(step.command, step.bytes, step.start, step.end, tenure.start(), tenure.end(),
        tenure.array_ready_at, tenure.ready, tenure.suspended, tenure.erases,
        erases(step.op->source));
  }
};

struct OwnController final : FlashController {
  OwnController(const sc_core::sc_module_name& name, HardwareContext& context,
                std::uint32_t channel)
      : FlashController(name, context, channel) {
    const NandFeatures features(context.settings);
    use(features.multi_plane, features.cache_read, features.cache_program, features.suspend_program,
        features.suspend_erase, context.geometry.channel_of(PlaneId{}),
        context.geometry.die_on_channel(PlaneId{}));
  }
  void accept(FlashOp& op, Time arrival) override {
    op.breakdown.charge_until(Stage::ecc, arrival);
    op.breakdown.charge_until({Stage::die_wait, TrafficClass::gc}, arrival);
    use<bool>(dma(op, 0));
  }
  void granted(TenurePayload& tenure, Time /*released*/, Time ready) override {
    request_bus(tenure, ready);
  }
  void dma_ended(FlashOp& op) override { respond(op, op.breakdown.clock()); }
  void drop_queues() override {}
};

struct OwnInterconnect final : Interconnect {
  using Interconnect::Interconnect;
  void carry_request(FlashPayload& op, sc_core::sc_time delay) override {
    send_to_channel(op, delay);
  }
  void carry_response(FlashPayload& op, sc_core::sc_time delay) override {
    send_to_cores(op, delay);
  }
};

struct OwnMemory final : MemoryModel {
  OwnMemory(const sc_core::sc_module_name& name, HardwareContext& /*context*/,
            const MemorySite& site)
      : MemoryModel(name) {
    use<std::string>(site.name);
  }
  void connect(tlm::tlm_initiator_socket<>& /*port*/) override {}
  [[nodiscard]] MemoryTraits traits() const override {
    return {.capacity = 0, .largest_burst = 64};
  }
};

void hardware() {
  use(Registration<DieFactory>({.name = "",
                                .description = "",
                                .make = DieFactory::construct<OwnDie>,
                                .features = {.multi_plane = true,
                                             .cache_read = true,
                                             .cache_program = true,
                                             .suspend = true,
                                             .copy_back = true}}),
      Registration<FlashControllerFactory>(
          {"", "", FlashControllerFactory::construct<OwnController>}),
      Registration<InterconnectFactory>({"", "", InterconnectFactory::construct<OwnInterconnect>}),
      Registration<MemoryFactory>({"", "", MemoryFactory::construct<OwnMemory>}));
}

void platform(tlm::tlm_initiator_socket<>& initiator, tlm::tlm_generic_payload& payload) {
  Settings settings = read_settings({"", ""});
  settings.set("", "");
  Drive drive("", settings);
  initiator.bind(drive.host);
  drive.load_image("");
  drive.load_image("", drive.capacity());
  use<double, std::string>(drive.statistics().at(""), drive.warnings().front());
  using enum CommandExtension::Kind;
  for (const auto kind : {force_unit_access, trim, flush, zone, update_handle}) {
    CommandExtension extension(kind);
    extension.placement = {
        .action = ZoneAction::reset, .all_zones = true, .append = true, .id = {1, 0}};
    extension.most_zones = drive.namespaces().zones().count() + drive.namespaces().fdp().handles;
    use(name_of(extension.status), extension.written_at, extension.zones == drive.zones());
    payload.set_extension(&extension);
    payload.clear_extension(&extension);
  }
}

void nvme_platform(tlm::tlm_initiator_socket<>& bus, tlm::tlm_target_socket<>& memory,
                   sc_core::sc_signal<bool>& line) {
  NvmeDrive drive("", Settings(), NvmeOptions{.io_queues = 1, .interrupts = 1});
  bus.bind(drive.registers);
  drive.dma.bind(memory);
  drive.interrupts[0].bind(line);
  PlatformDrive& either = drive;
  either.load_image("", NvmeDrive::register_bytes);
}

}  // namespace promised
