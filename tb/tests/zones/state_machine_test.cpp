// NVMe's zone state machine and refusals, through an embedded drive with real bytes. The tables are
// the specification's. The scoreboard's model hears each command too, and must agree with them.

#include <array>
#include <optional>
#include <variant>

#include "hw/base/util/text.hpp"
#include "tb/check/scoreboard/zone_model.hpp"
#include "tb/tests/embed/initiator.hpp"
#include "tb/tests/support/refusal.hpp"
#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {
namespace {

using enum CommandStatus;
using Action = ZoneAction;
using State = ZoneState;
using testing::HasSubstr;

constexpr std::uint32_t zone_bytes = 64 * 1024;
constexpr std::uint32_t held_bytes = 48 * 1024;
constexpr std::uint32_t some_bytes = 4096 + 512;

class ZoneRig : public testing::Test {
 public:
  void build(const std::string& words = "") {
    drive.emplace("drive",
                  checked_settings("tiny geometry.channels=2 geometry.pages_per_block=6 "
                                   "ftl.superblock_dies=2 ftl.spare_factor=0.4 nvme.namespaces=2 "
                                   "zns.namespaces=1 zns.zone_capacity=48KiB zns.zone_size=64KiB "
                                   "zns.read_only_zones=2 buffer.size=64KiB " +
                                   words));
    host.emplace("host", drive->host);
    model.emplace(drive->namespaces());
    layout = drive->namespaces().zones();
  }

  [[nodiscard]] std::uint64_t start(std::uint32_t zone) const {
    return layout.start_of(zone) * 512;
  }
  [[nodiscard]] State state(std::uint32_t zone) const { return drive->zones()[zone].state; }

  /// Leaves the payload's bytes in `bytes`, and its extension in `answer`.
  CommandStatus send(HostOp op, std::uint64_t address, std::string& bytes, Placement placement) {
    using Kind = CommandExtension::Kind;
    constexpr std::array kinds{Kind::none, Kind::none, Kind::trim, Kind::flush, Kind::zone};
    Transfer transfer(op == HostOp::read    ? tlm::TLM_READ_COMMAND
                      : op == HostOp::write ? tlm::TLM_WRITE_COMMAND
                                            : tlm::TLM_IGNORE_COMMAND,
                      address, bytes);
    const bool update = op == HostOp::flush && placement.action == Action::finish;
    auto& asked = *transfer.ask_for(update ? Kind::update_handle : kinds[raw(op)])
                       .get_extension<CommandExtension>();
    asked.placement = placement;
    asked.most_zones = most_zones;
    host->transport(transfer);
    bytes = transfer.bytes;
    answer = asked;
    EXPECT_EQ(transfer.is_response_ok(), answer.status == success);

    const HostCommand command{
        .op = op,
        .placement = placement,
        .sector = address / 512,
        .sectors = op == HostOp::zone ? most_zones : static_cast<std::uint32_t>(bytes.size() / 512),
        .status = answer.status,
        .appended_at = static_cast<std::uint32_t>((answer.written_at - address) / 512),
        .zone_report = answer.zones};
    Prediction prediction;
    model->predict(command, prediction);
    EXPECT_NO_THROW(check_outcome(prediction, command));
    return answer.status;
  }

  CommandStatus send(HostOp op, std::uint64_t address, std::size_t length,
                     Placement placement = {}) {
    last_bytes = random_bytes(random, length);
    return send(op, address, last_bytes, placement);
  }
  CommandStatus write(std::uint64_t address, std::size_t length = 512, Placement placement = {}) {
    return send(HostOp::write, address, length, placement);
  }
  CommandStatus append(std::uint32_t zone, std::size_t length = 512) {
    return write(start(zone), length, {.append = true});
  }
  CommandStatus manage(Action action, std::uint32_t zone, bool all = false) {
    return send(HostOp::zone, start(zone), 0, {action, all});
  }

  /// Brings a zone there from the empty or read-only state, and returns what it then holds.
  std::string prepare(std::uint32_t zone, State wanted, std::uint32_t bytes) {
    std::string data;
    if (bytes != 0) {
      EXPECT_EQ(write(start(zone), bytes), success);
      data = last_bytes;
    }
    if (wanted == State::explicitly_opened) manage(Action::open, zone);
    if (wanted == State::closed) manage(Action::close, zone);
    if (wanted == State::offline) manage(Action::offline, zone);
    EXPECT_EQ(drive->zones()[zone], (ZoneDescriptor{wanted, bytes / 512}));
    return data;
  }

  /// A report must show the zone so, and it must read as `data` and then zeros.
  void expect_zone(std::uint32_t zone, State expected, std::string data) {
    const std::size_t written = expected == State::full ? held_bytes : data.size();
    manage(Action::report, zone);
    ASSERT_EQ(answer.zones.size(), layout.zones - zone);
    EXPECT_EQ(zone_state_names[raw(answer.zones[0].state)], zone_state_names[raw(expected)]);
    EXPECT_EQ(answer.zones[0].written * 512, written);
    data.resize(zone_bytes);
    EXPECT_EQ(send(HostOp::read, start(zone), zone_bytes),
              expected == State::offline ? zone_is_offline : success);
    EXPECT_TRUE(expected == State::offline || last_bytes == data);
  }

  /// The command must get that status, and change no zone.
  void expect_refusal(CommandStatus status, const std::function<CommandStatus()>& command) {
    const std::vector<ZoneDescriptor> before = drive->zones();
    EXPECT_EQ(name_of(command()), name_of(status));
    EXPECT_EQ(drive->zones(), before) << name_of(status);
  }

  std::optional<Drive> drive;
  std::optional<PlatformHost> host;
  std::optional<ZoneModel> model;
  ZoneLayout layout;
  Random random{1, "zone rig"};
  std::uint32_t most_zones = 0;
  std::string last_bytes;
  CommandExtension answer;
};

/// The state that a command leads to, or its refusal.
using Transition = std::variant<State, CommandStatus>;

struct StateRow {
  State from;
  std::uint32_t bytes;
  Transition write;  ///< Also of an append.
  Transition filling_write;
  std::array<Transition, 5> by_action;  ///< Close, finish, open, reset, offline.
  std::array<State, 5> by_select_all;
};

const std::vector<StateRow>& state_table() {
  using enum ZoneState;
  constexpr State implicit = implicitly_opened;
  constexpr State opened = explicitly_opened;
  constexpr CommandStatus no = invalid_zone_transition;
  // clang-format off
  static const std::vector<StateRow> rows{
      {empty,    0,          implicit, full, {no,     full, opened, empty, no}, {empty,  empty, empty,    empty, empty}},
      {implicit, some_bytes, implicit, full, {closed, full, opened, empty, no}, {closed, full,  implicit, empty, implicit}},
      {opened,   some_bytes, opened,   full, {closed, full, opened, empty, no}, {closed, full,  opened,   empty, opened}},
      {opened,   0,          opened,   full, {closed, full, opened, empty, no}, {closed, full,  opened,   empty, opened}},
      {closed,   some_bytes, implicit, full, {closed, full, opened, empty, no}, {closed, full,  opened,   empty, closed}},
      {full, held_bytes, zone_is_full, zone_is_full, {no, full, no, empty, no}, {full,   full,  full,     empty, full}},
      {read_only, 0, zone_is_read_only, zone_is_read_only, {no, no, no, no, offline}, {read_only, read_only, read_only, read_only, offline}},
      {offline,   0, zone_is_offline,   zone_is_offline,   {no, no, no, no, offline}, {offline, offline, offline, offline, offline}}};
  // clang-format on
  return rows;
}

class ZoneStates : public ZoneRig {
 protected:
  /// One for each row. The drive's last two are read-only.
  [[nodiscard]] std::uint32_t zone_of(const StateRow& row) const {
    const auto number = static_cast<std::uint32_t>(&row - state_table().data());
    return row.from < State::read_only ? number : layout.zones - 8 + number;
  }

  void expect_transition(const StateRow& row, const Transition& expected,
                         const std::function<CommandStatus(std::uint32_t, std::string&)>& command) {
    SCOPED_TRACE(describe(ZoneDescriptor{row.from, row.bytes / 512}));
    const std::uint32_t zone = zone_of(row);
    const std::string before = prepare(zone, row.from, row.bytes);
    std::string after = before;
    const CommandStatus status = command(zone, after);
    if (const auto* refusal = std::get_if<CommandStatus>(&expected)) {
      EXPECT_EQ(name_of(status), name_of(*refusal));
      expect_zone(zone, row.from, before);
    } else {
      EXPECT_EQ(name_of(status), name_of(success));
      expect_zone(zone, std::get<State>(expected), after);
    }
    manage(Action::reset, zone);
  }
};

TEST_F(ZoneStates, FollowEachWriteAndAppend) {
  build();
  host->run([&] {
    for (const StateRow& row : state_table()) {
      for (const bool appends : {false, true}) {
        for (const bool fills : {false, true}) {
          const std::uint32_t length = fills ? std::max(512U, held_bytes - row.bytes) : 1024;
          const auto command = [&](std::uint32_t zone, std::string& data) {
            const std::uint64_t pointer = start(zone) + row.bytes;
            const CommandStatus status = appends ? append(zone, length) : write(pointer, length);
            EXPECT_TRUE(status != success || answer.written_at == pointer);
            data += last_bytes;
            return status;
          };
          expect_transition(row, fills ? row.filling_write : row.write, command);
        }
      }
    }
  });
}

TEST_F(ZoneStates, FollowEachAction) {
  build();
  host->run([&] {
    for (std::size_t column = 0; column < 5; ++column) {
      SCOPED_TRACE(zone_action_names[column + 1]);
      const auto action = static_cast<Action>(column + 1);
      for (const StateRow& row : state_table()) {
        expect_transition(row, row.by_action[column], [&](std::uint32_t zone, std::string& data) {
          if (action == Action::reset) data.clear();
          return manage(action, zone);
        });
      }
    }
  });
}

TEST_F(ZoneStates, FollowEachActionUnderSelectAll) {
  build();
  host->run([&] {
    for (std::size_t column = 0; column < 5; ++column) {
      SCOPED_TRACE(zone_action_names[column + 1]);
      const auto action = static_cast<Action>(column + 1);
      std::vector<std::string> data;
      for (const StateRow& row : state_table())
        data.push_back(prepare(zone_of(row), row.from, row.bytes));
      // Select All ignores the address.
      EXPECT_EQ(send(HostOp::zone, start(3) + 512, 0, {action, true}), success);
      for (std::size_t number = 0; number < data.size(); ++number) {
        const StateRow& row = state_table()[number];
        expect_zone(zone_of(row), row.by_select_all[column],
                    action == Action::reset ? "" : data[number]);
      }
      manage(Action::reset, 0, true);
    }
  });
}

using ZoneRefusals = ZoneRig;

TEST_F(ZoneRefusals, OfWrongAddressesChangeNothing) {
  build();
  host->run([&] {
    const std::string data = prepare(0, State::implicitly_opened, some_bytes);
    const std::uint64_t pointer = start(0) + some_bytes;
    const std::uint32_t too_long = held_bytes - some_bytes + 512;
    for (const std::uint64_t address :
         {start(0), pointer - 512, pointer + 512, start(1) + 512, start(1) - 512})
      expect_refusal(zone_invalid_write, [&] { return write(address); });
    expect_refusal(zone_boundary_error, [&] { return write(pointer, too_long); });
    expect_refusal(zone_boundary_error, [&] { return write(pointer, zone_bytes); });
    expect_refusal(zone_boundary_error, [&] { return append(0, too_long); });
    expect_refusal(zone_boundary_error, [&] { return write(start(0) - 512, 1024); });
    expect_refusal(invalid_field, [&] { return write(pointer, 512, {.append = true}); });
    expect_refusal(invalid_field, [&] { return write(pointer, 512, {.id = {1}}); });
    expect_refusal(invalid_field, [&] { return send(HostOp::zone, pointer, 0, {Action::reset}); });
    expect_refusal(invalid_opcode, [&] { return send(HostOp::trim, start(0), 512); });
    expect_refusal(invalid_opcode, [&] { return send(HostOp::trim, start(0) - 512, 1024); });
    expect_refusal(invalid_opcode, [&] { return write(0, 512, {.append = true}); });
    for (const Action action : {Action::report, Action::reset})
      expect_refusal(invalid_opcode, [&] { return send(HostOp::zone, 0, 0, {action}); });
    manage(Action::offline, layout.zones - 1);
    expect_refusal(zone_is_offline,
                   [&] { return send(HostOp::read, start(layout.zones - 1) - 512, 1024); });
    expect_zone(0, State::implicitly_opened, data);
    EXPECT_TRUE(host->read(start(0) - 512, 1024) == std::string(512, '\0') + data.substr(0, 512));
    most_zones = 2;
    send(HostOp::zone, pointer, 0, {Action::report});
    EXPECT_THAT(answer.zones, testing::ElementsAre(ZoneDescriptor{State::implicitly_opened, 9},
                                                   ZoneDescriptor{}));
  });
}

TEST_F(ZoneRefusals, KeepTheLimitsOnOpenAndActiveZones) {
  build("zns.max_open=2 zns.max_active=3");
  host->run([&] {
    for (const std::uint32_t zone : {1, 0, 1, 2}) EXPECT_EQ(append(zone), success);
    EXPECT_EQ(state(1), State::closed) << "it had been open longest";
    EXPECT_EQ(state(0), State::implicitly_opened);
    expect_refusal(too_many_active_zones, [&] { return write(start(3)); });
    expect_refusal(too_many_active_zones, [&] { return append(3, held_bytes); });
    expect_refusal(too_many_active_zones, [&] { return manage(Action::open, 3); });
    expect_refusal(too_many_open_zones, [&] { return manage(Action::open, 0, true); });
    EXPECT_EQ(manage(Action::open, 1), success);
    EXPECT_EQ(state(0), State::closed);
    EXPECT_EQ(manage(Action::open, 2), success);
    expect_refusal(too_many_open_zones, [&] { return append(0); });
    expect_refusal(too_many_open_zones, [&] { return manage(Action::open, 0); });
    EXPECT_EQ(manage(Action::finish, 4), success) << "it needs no resource";
    EXPECT_EQ(manage(Action::finish, 0), success);
    expect_refusal(too_many_open_zones, [&] { return write(start(3)); });
    EXPECT_EQ(append(1, held_bytes - 1024), success);
    EXPECT_EQ(write(start(3)), success) << "a full zone holds neither";
    EXPECT_EQ(drive->statistics().at("zones.closed_by_drive"), 2);
  });
}

// ZBC would make it empty.
TEST_F(ZoneRefusals, CountAClosedZoneWithoutDataAsActive) {
  build("zns.max_open=1");
  host->run([&] {
    prepare(0, State::explicitly_opened, 0);
    for (int times = 0; times < 2; ++times) EXPECT_EQ(manage(Action::close, 0), success);
    expect_zone(0, State::closed, "");
    expect_refusal(too_many_active_zones, [&] { return append(1); });
    EXPECT_EQ(manage(Action::finish, 0, true), success);
    expect_zone(0, State::full, "");
    EXPECT_EQ(append(1), success);
  });
}

TEST_F(ZoneRefusals, OfUnknownHandlesAndGroupsChangeNothing) {
  build("zns.namespaces=0 nvme.namespaces=1 ftl.superblock_dies=1 fdp.handles=2");
  host->run([&] {
    EXPECT_EQ(write(0, 4096, {.id = {1, 1}}), success);
    const std::string data = last_bytes;
    for (const PlacementId id : {PlacementId{2}, PlacementId{0, 2}}) {
      EXPECT_EQ(write(0, 4096, {.id = id}), invalid_field);
      EXPECT_EQ(send(HostOp::flush, 0, 0, {.action = Action::finish, .id = id}), invalid_field);
    }
    EXPECT_EQ(send(HostOp::flush, 0, 0, {.action = Action::finish, .id = {1}}), success);
    EXPECT_TRUE(host->read(0, 4096) == data);
    EXPECT_EQ(drive->statistics().at("fdp.host_bytes_written"), 4096);
    EXPECT_EQ(drive->statistics().at("fdp.handles.1.updates"), 1);
  });
}

using EmbeddedZones = ZoneRig;

TEST_F(EmbeddedZones, TakeAnImageOverAComputedState) {
  build("precondition.mode=full");
  const Sandbox sandbox;
  const std::string gap(zone_bytes - held_bytes, '\0');
  const std::string image =
      random_bytes(random, 1024 + held_bytes) + gap + random_bytes(random, 700);
  const std::string file = sandbox.write("image", image);
  const auto refusal = [&](std::uint64_t address) {
    return refusal_of([&] { drive->load_image(file, address); });
  };
  EXPECT_THAT(refusal(start(0) + 512), HasSubstr("within a zone"));
  EXPECT_THAT(refusal(start(1)), HasSubstr("data past the capacity of zone 1"));
  EXPECT_THAT(refusal(start(layout.zones - 2)), HasSubstr("read-only"));
  drive->load_image(file, start(0) - 1024);
  host->run([&] {
    const std::string held = host->read(start(0) - 1024, 1024 + 3 * zone_bytes);
    EXPECT_TRUE(held == image + std::string(held.size() - image.size(), '\0'));
    EXPECT_EQ(drive->zones()[0], (ZoneDescriptor{State::full, 96}));
    EXPECT_EQ(drive->zones()[1], (ZoneDescriptor{State::closed, 2}));
    EXPECT_EQ(drive->zones()[2], (ZoneDescriptor{State::full, 96}));
  });
}

TEST_F(EmbeddedZones, AreRecordedWithTheirRefusalsAndPadding) {
  build("nvme.namespaces=1");
  const Sandbox sandbox;
  drive->record({.out = sandbox.path("out"),
                 .requests_csv = true,
                 .vcd = sandbox.path("w.vcd"),
                 .perfetto = sandbox.path("p.json")});
  host->run([&] {
    write(start(1), 8192);
    append(1, 4096);
    write(start(1), 4096);
    manage(Action::finish, 1);
    manage(Action::reset, 0, true);
  });
  EXPECT_THAT(drive->write_results(),
              testing::Contains(HasSubstr("refused 1 of 5 commands: 1 with Zone Invalid Write")));
  const Result result{{}, nlohmann::json::parse(sandbox.read("out/results.json")), {}};
  EXPECT_EQ(result["drive.capacity_bytes"], layout.zones * held_bytes);
  EXPECT_EQ(result["requests.bytes_written"], 12288);
  EXPECT_EQ(result["requests.appends"], 1);
  EXPECT_EQ(result["requests.read_errors"], 0);
  EXPECT_EQ(result["requests.refused_by_status.zone_invalid_write"], 1);
  EXPECT_EQ(result.json["requests"]["zone_actions"].dump(), R"({"finish":1,"reset":1})");
  EXPECT_GT(result["latency_us.finish.mean"], result["latency_us.write.max"]);
  EXPECT_EQ(result["write_amplification_parts.zone_padding"], 3) << "nine pages after three";
  EXPECT_EQ(result["write_amplification_parts.padding"], 0);
  for (const char* row : {"\n1,append,73728,4096,", ",444,0\n3,finish,65536,0,", "\n4,reset_all,"})
    EXPECT_THAT(sandbox.read("out/requests.csv"), HasSubstr(row));
  for (const char* text : {"\"append\"", "write (refused)", R"("status":"Zone Invalid Write")"})
    EXPECT_THAT(sandbox.read("p.json"), HasSubstr(text));
  EXPECT_THAT(sandbox.read("w.vcd"), HasSubstr("implicitly_opened"));
}

TEST(ZoneCommands, AreSummarizedAndExplained) {
  const Sandbox sandbox;
  sandbox.write("t.csv",
                "time_us,op,offset,size\n0,write,0,8192\n0,append,0,4096\n0,write,0,512\n"
                "0,finish,0,0\n");
  const Result result = simulate(
      sandbox,
      "tiny geometry.pages_per_block=8 ftl.superblock_dies=1 zns.namespaces=1 trace.file=t.csv "
      "trace.send_invalid=true precondition.mode=none");
  for (const char* text : {"; zoned\n", "1 zone commands (finish 1)", "(zone_invalid_write 1)",
                           "0 reset, 1 finished early", "\n  finish "})
    EXPECT_THAT(result.out, HasSubstr(text));
  const auto told = [&](const char* op) {
    return sandbox.ssdtlm({"explain", "out", "--slowest", "--op", op}).out;
  };
  EXPECT_THAT(told("append"), HasSubstr("Request 1, an append of 4 KiB at byte 8192, arrived"));
  EXPECT_THAT(told("finish"), HasSubstr("Request 3, a finish of the zone at byte 0, arrived"));
  EXPECT_THAT(sandbox.ssdtlm({"explain", "out", "--request", "2"}).out,
              HasSubstr("The drive refused it: Zone Invalid Write."));
}

}  // namespace
}  // namespace ssdtlm::test
