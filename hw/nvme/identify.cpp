#include "hw/nvme/identify.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/format.h>

namespace ssdtlm::nvme {
namespace {

/// The values of CNS.
enum class Subject : std::uint8_t {
  name_space = 0x00,
  controller = 0x01,
  active_namespaces = 0x02,
  descriptors = 0x03,
  set_namespace = 0x05,
  set_controller = 0x06,
  set_active_namespaces = 0x07,
  independent_namespace = 0x08,
  endurance_groups = 0x19,
  command_sets = 0x1c,
};

/// Of a namespace, or with zero of the subsystem. It is the same in every run, and another for
/// another NQN or module: Linux refuses two namespaces with one identifier.
boost::uuids::uuid uuid_of(const ControllerState& state, std::uint32_t nsid) {
  const std::string& name = state.profile.nqn.empty() ? state.shared.name : state.profile.nqn;
  return boost::uuids::name_generator_sha1(boost::uuids::ns::url())(
      fmt::format("ssdtlm:{}/{}", name, nsid));
}

void put_fabric(const Fabric& fabric, std::uint32_t queue_entries, Structure& data) {
  data.put(76, 1, 0b10);                                  // CMIC: there can be several.
  data.put(320, 2, fabric.keep_alive_granularity);        // KAS
  data.put(514, 2, std::min(queue_entries, 0xffffU));     // MAXCMD
  data.put(536, 4, fabric.sgl_support);                   // SGLS
  data.put(1792, 4, fabric.command_capsule_bytes / 16);   // IOCCSZ
  data.put(1796, 4, fabric.response_capsule_bytes / 16);  // IORCSZ
  data.put(1803, 1, 1);                                   // MSDBD
}

Structure controller_structure(const ControllerState& state) {
  const SharedState& shared = state.shared;
  const Profile& profile = state.profile;
  const std::string uuid = to_string(uuid_of(state, 0));
  Structure data(identify_bytes);
  data.put_text(4, 20, uuid.substr(24));                           // SN
  data.put_text(24, 40, "ssdtlm");                                 // MN
  data.put_text(64, 8, firmware_revision);                         // FR
  data.put(77, 1, std::countr_zero(profile.max_transfer / 4096));  // MDTS
  data.put(78, 2, profile.controller_id);                          // CNTLID
  data.put(80, 4, version);                                        // VER
  // CTRATT: 128-bit host identifiers, endurance groups, FDP.
  data.put(96, 4, (profile.fabric ? 1U : 0U) | 1U << 4U | (shared.has_fdp() ? 1U << 19U : 0U));
  data.put(111, 1, 1);                                 // CNTRLTYPE: I/O.
  data.put(256, 2, shared.has_fdp() ? 1U << 5U : 0U);  // OACS: directives.
  data.put(258, 1, 3);                                 // ACL
  data.put(259, 1, most_event_requests - 1);           // AERL
  data.put(260, 1, 0b11);                              // FRMW: one slot, read-only.
  data.put(261, 1, 0b110);                             // LPA: the effects log, and offsets.
  data.put(262, 1, error_log_entries - 1);             // ELPE
  data.put(266, 2, warning_temperature);               // WCTEMP
  data.put(268, 2, warning_temperature + 15);          // CCTEMP
  data.put(280, 16, shared.namespaces.writable_sectors() * sector_size);  // TNVMCAP
  data.put(340, 2, endurance_group);                                      // ENDGIDMAX
  data.put(512, 1, 0x66);                                                 // SQES
  data.put(513, 1, 0x44);                                                 // CQES
  data.put(516, 4, shared.namespaces.count());                            // NN
  data.put(520, 2, 0b101'1100);  // ONCS: deallocate, write zeroes, select in features, timestamp.
  data.put(525, 1, 0b111);       // VWC: present, and a flush may name all namespaces.
  data.put_text(768, 255,
                profile.nqn.empty() ? "nqn.2014-08.org.nvmexpress:uuid:" + uuid : profile.nqn, 0);
  if (profile.fabric) put_fabric(*profile.fabric, profile.queue_entries, data);
  return data;
}

Structure namespace_structure(const ControllerState& state, std::uint32_t nsid) {
  const SharedState& shared = state.shared;
  const Geometry& geometry = shared.context.geometry;
  const ZoneLayout& zones = shared.namespaces.zones();
  const std::uint64_t sectors = shared.namespaces.zoned(nsid)
                                    ? std::uint64_t{zones.zones} * zones.capacity_sectors
                                    : shared.namespaces.sectors(nsid);
  Structure data(identify_bytes);
  for (const unsigned offset : {0U, 8U, 16U})
    data.put(offset, 8, shared.blocks(nsid));     // NSZE, NCAP, NUSE
  data.put(24, 1, 1U << 4U);                      // NSFEAT: the preferred sizes below are given.
  data.put(30, 1, state.profile.fabric ? 1 : 0);  // NMIC
  data.put(33, 1, 1);                             // DLFEAT: deallocated blocks read as zeros.
  data.put(48, 16, sectors * sector_size);        // NVMCAP
  for (const unsigned offset : {64U, 66U, 68U, 70U})
    data.put(offset, 2, geometry.slot_size / shared.block_bytes() - 1);  // NPWG, NPWA, NPDG, NPDA
  data.put(72, 2, geometry.page_size / shared.block_bytes() - 1);        // NOWS
  data.put(102, 2, endurance_group);                                     // ENDGID
  data.put(130, 1, std::countr_zero(shared.block_bytes()));              // LBADS of format 0
  return data;
}

Structure zoned_namespace_structure(const SharedState& shared) {
  const ZoneLayout& zones = shared.namespaces.zones();
  Structure data(identify_bytes);
  data.put(2, 2, 1);                                             // OZCS: reads may cross zones.
  data.put(4, 4, zones.most_active - 1);                         // MAR
  data.put(8, 4, zones.most_open - 1);                           // MOR
  data.put(2816, 8, zones.zone_sectors / shared.block_sectors);  // ZSZE of format 0
  return data;
}

Structure independent_structure(const ControllerState& state) {
  Structure data(identify_bytes);
  data.put(1, 1, state.profile.fabric ? 1 : 0);  // NMIC
  data.put(12, 2, endurance_group);              // ENDGID
  data.put(14, 1, 1);                            // NSTAT: ready.
  return data;
}

Structure descriptor_list(const ControllerState& state, std::uint32_t nsid) {
  Structure data(identify_bytes);
  data.put(0, 2, 0x10'03);  // A UUID, of 16 bytes.
  std::size_t offset = 4;
  for (const std::uint8_t byte : uuid_of(state, nsid)) data.put(offset++, 1, byte);
  data.put(20, 2, 0x01'04);  // The command set, of one byte.
  data.put(24, 1, static_cast<std::uint8_t>(state.command_set_of(nsid)));
  return data;
}

Reply namespace_list(const ControllerState& state, std::uint32_t after,
                     std::optional<CommandSet> set) {
  if (after >= all_namespaces - 1) return {Status::invalid_namespace};
  if (set && !state.offers(*set)) return {Status::invalid_field};
  Structure data(identify_bytes);
  std::size_t offset = 0;
  for (std::uint32_t nsid = after + 1; state.exists(nsid) && offset < identify_bytes; ++nsid) {
    if (!state.active(nsid) || (set && set != state.command_set_of(nsid))) continue;
    data.put(offset, 4, nsid);
    offset += 4;
  }
  return {.data = data};
}

Reply identify_namespace(const ControllerState& state, Subject subject, std::uint32_t nsid,
                         CommandSet set) {
  if (!state.exists(nsid)) return {Status::invalid_namespace};
  // An inactive namespace has structures of zeros.
  if (!state.active(nsid))
    return {subject == Subject::descriptors ? Status::invalid_field : Status::success};
  if (subject == Subject::name_space) return {.data = namespace_structure(state, nsid)};
  if (subject == Subject::descriptors) return {.data = descriptor_list(state, nsid)};
  if (subject == Subject::independent_namespace) return {.data = independent_structure(state)};
  if (set == CommandSet::nvm) return {};  // It tells only of protection information.
  if (set != state.command_set_of(nsid)) return {Status::invalid_field};
  return {.data = zoned_namespace_structure(state.shared)};
}

}  // namespace

Reply identify(const ControllerState& state, const Command& command) {
  const auto subject = static_cast<Subject>(bits(command.cdw10, 0, 8));
  const auto set = static_cast<CommandSet>(bits(command.cdw11, 24, 8));
  Structure data(identify_bytes);
  switch (subject) {
    case Subject::controller:
      return {.data = controller_structure(state)};
    case Subject::name_space:
    case Subject::descriptors:
    case Subject::set_namespace:
    case Subject::independent_namespace:
      return identify_namespace(state, subject, command.nsid, set);
    case Subject::active_namespaces:
      return namespace_list(state, command.nsid, {});
    case Subject::set_active_namespaces:
      return namespace_list(state, command.nsid, set);
    case Subject::set_controller:  // Zeros: no limit but MDTS, on an append or anything else.
      return {state.offers(set) ? Status::success : Status::invalid_field};
    case Subject::endurance_groups:
      if (bits(command.cdw11, 0, 16) <= endurance_group)
        data.put(0, 4, endurance_group << 16U | 1U);
      return {.data = data};
    case Subject::command_sets:
      data.put(0, 8, state.shared.namespaces.zones().namespaces != 0 ? 0b101 : 0b001);
      return {.data = data};
  }
  return {Status::invalid_field};
}

}  // namespace ssdtlm::nvme
