#include "hw/nvme/features.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <variant>

#include "hw/nvme/fdp.hpp"

namespace ssdtlm::nvme {
namespace {

enum class Feature : std::uint8_t {
  arbitration = 0x01,
  power_management = 0x02,
  temperature_threshold = 0x04,
  error_recovery = 0x05,
  write_cache = 0x06,
  queues = 0x07,
  coalescing = 0x08,
  vector_configuration = 0x09,
  atomicity = 0x0a,
  events = 0x0b,
  timestamp = 0x0e,
  keep_alive = 0x0f,
  command_set_profile = 0x19,
  fdp = 0x1d,
  fdp_events = 0x1e,
};

enum class Select : std::uint8_t { current, initial, saved, capabilities };

struct FeatureTraits {
  bool changeable = true;
  bool per_namespace = false;
};

Feature feature_of(const Command& command) {
  return static_cast<Feature>(bits(command.cdw10, 0, 8));
}
Select select_of(const Command& command) { return static_cast<Select>(bits(command.cdw10, 8, 3)); }

/// Empty if this controller lacks the feature.
std::optional<FeatureTraits> traits_of(const ControllerState& state, Feature feature) {
  const auto only_if = [](bool present, FeatureTraits traits = {}) {
    return present ? std::optional(traits) : std::nullopt;
  };
  switch (feature) {
    case Feature::arbitration:
      return FeatureTraits{.changeable = false};
    case Feature::error_recovery:
      return FeatureTraits{.changeable = false, .per_namespace = true};
    case Feature::power_management:
    case Feature::temperature_threshold:
    case Feature::write_cache:
    case Feature::queues:
    case Feature::atomicity:
    case Feature::events:
    case Feature::timestamp:
    case Feature::command_set_profile:
      return FeatureTraits{};
    case Feature::coalescing:
    case Feature::vector_configuration:
      return only_if(state.profile.interrupt_vectors != 0);
    case Feature::keep_alive:
      return only_if(state.profile.fabric.has_value());
    case Feature::fdp:
      return only_if(state.shared.has_fdp());
    case Feature::fdp_events:
      return only_if(state.shared.has_fdp(), {.per_namespace = true});
  }
  return {};
}

/// A feature that is some bits of command dword 11, kept as they come.
struct PlainFeature {
  std::uint32_t Features::*value = nullptr;
  std::uint32_t mask = 0;
};

PlainFeature plain_feature(const Command& command) {
  switch (feature_of(command)) {
    case Feature::write_cache:
      return {&Features::write_cache, 1};
    case Feature::coalescing:
      return {&Features::coalescing, 0xffff};
    case Feature::atomicity:
      return {&Features::atomicity, 1};
    case Feature::events:
      return {&Features::events, 0xff};
    case Feature::keep_alive:
      return {&Features::keep_alive_ms, 0xffff'ffff};
    case Feature::temperature_threshold: {
      // There is only the composite temperature. A host may set that as "all sensors".
      const std::uint32_t sensor = bits(command.cdw11, 16, 4);
      const std::uint32_t kind = bits(command.cdw11, 20, 2);
      if (kind > 1 || (sensor != 0 && (sensor != 0xf || !command.sends_data()))) return {};
      return {kind == 0 ? &Features::over_temperature : &Features::under_temperature, 0xffff};
    }
    default:
      return {};
  }
}

Status check_scope(const ControllerState& state, const Command& command, FeatureTraits traits) {
  if (command.nsid == all_namespaces) return Status::success;
  if (traits.per_namespace) return state.check_namespace(command.nsid);
  if (command.nsid == 0) return Status::success;
  if (!state.exists(command.nsid)) return Status::invalid_namespace;
  return command.sends_data() ? Status::feature_not_namespace_specific : Status::success;
}

/// The exponent of `nvme.arbitration_burst`, rounded down.
std::uint32_t arbitration_burst(const ControllerState& state) {
  const SettingValue burst = state.shared.context.settings.value("nvme.arbitration_burst");
  return std::bit_width(std::get<std::uint64_t>(burst)) - 1;
}

Reply set_queue_counts(ControllerState& state, std::uint32_t wanted) {
  if (state.features.queues_fixed) return {Status::command_sequence_error};
  if (bits(wanted, 0, 16) == 0xffff || bits(wanted, 16, 16) == 0xffff)
    return {Status::invalid_field};
  const std::uint32_t most = state.profile.io_queues - 1U;
  state.features.queues =
      std::min(bits(wanted, 16, 16), most) << 16U | std::min(bits(wanted, 0, 16), most);
  return {.result = state.features.queues};
}

}  // namespace

std::uint32_t feature_bytes(const Command& command) {
  if (!command.sends_data() && select_of(command) == Select::capabilities) return 0;
  if (feature_of(command) == Feature::timestamp) return 8;
  if (feature_of(command) != Feature::fdp_events) return 0;
  return bits(command.cdw11, 16, 8) * (command.sends_data() ? 1 : 2);
}

Reply get_feature(const ControllerState& state, const Command& command) {
  const std::optional<FeatureTraits> traits = traits_of(state, feature_of(command));
  const Select select = select_of(command);
  if (!traits || select > Select::capabilities) return {Status::invalid_field};
  if (select == Select::capabilities)
    return {.result = (traits->changeable ? 0b100U : 0U) | (traits->per_namespace ? 0b10U : 0U)};
  if (const Status status = check_scope(state, command, *traits); status != Status::success)
    return {status};
  const Features values = select == Select::current ? state.features : Features(state.profile);
  if (const PlainFeature plain = plain_feature(command); plain.value != nullptr)
    return {.result = values.*plain.value};
  const std::uint32_t named = bits(command.cdw11, 0, 16);
  switch (feature_of(command)) {
    case Feature::arbitration:
      return {.result = arbitration_burst(state)};
    case Feature::power_management:
    case Feature::error_recovery:
    case Feature::command_set_profile:
      return {};
    case Feature::queues:
      return {.result = values.queues};
    case Feature::vector_configuration:
      if (named >= state.profile.interrupt_vectors) return {Status::invalid_field};
      return {.result = bits(values.uncoalesced_vectors, named) << 16U | named};
    case Feature::timestamp: {
      Structure data(8);
      if (select == Select::current) data.put(0, 8, state.timestamp());
      return {.data = data};
    }
    case Feature::fdp:  // Enabled, in the first configuration.
      return named == endurance_group ? Reply{.result = 1} : Reply{Status::invalid_field};
    case Feature::fdp_events:
      return get_fdp_events(state, command);
    default:
      return {Status::invalid_field};
  }
}

Reply set_feature(ControllerState& state, const Command& command, std::span<const std::byte> data) {
  const std::optional<FeatureTraits> traits = traits_of(state, feature_of(command));
  if (!traits) return {Status::invalid_field};
  if (const Status status = check_scope(state, command, *traits); status != Status::success)
    return {status};
  if (bits(command.cdw10, 31) != 0) return {Status::feature_not_saveable};
  Features& values = state.features;
  if (const PlainFeature plain = plain_feature(command); plain.value != nullptr) {
    values.*plain.value = command.cdw11 & plain.mask;
    return {};
  }
  const auto unless = [](bool good, Status status) {
    return Reply{good ? Status::success : status};
  };
  const std::uint32_t named = bits(command.cdw11, 0, 16);
  switch (feature_of(command)) {
    case Feature::arbitration:
      return unless(bits(named, 0, 3) == arbitration_burst(state), Status::feature_not_changeable);
    case Feature::error_recovery:
      return unless(bits(command.cdw11, 0, 17) == 0, Status::feature_not_changeable);
    case Feature::power_management:
      return unless(bits(named, 0, 5) == 0, Status::invalid_field);
    case Feature::command_set_profile:
      return unless(bits(named, 0, 9) == 0, Status::command_set_combination_rejected);
    case Feature::queues:
      return set_queue_counts(state, command.cdw11);
    case Feature::vector_configuration:
      if (named >= state.profile.interrupt_vectors) return {Status::invalid_field};
      values.uncoalesced_vectors &= ~(1U << named);
      values.uncoalesced_vectors |= bits(command.cdw11, 16) << named;
      return {};
    case Feature::timestamp:
      std::memcpy(&values.timestamp_offset, data.data(), sizeof values.timestamp_offset);
      values.timestamp_offset -= state.milliseconds();
      values.timestamp_set = true;
      return {};
    case Feature::fdp:  // It can change only while the endurance group has no namespace.
      return {named == endurance_group ? Status::command_sequence_error : Status::invalid_field};
    case Feature::fdp_events:
      return set_fdp_events(state, command, data);
    default:
      return {Status::invalid_field};
  }
}

Structure supported_features(const ControllerState& state) {
  Structure data(1024);
  for (std::uint32_t number = 0; number < 256; ++number) {
    const auto feature = static_cast<Feature>(number);
    const std::optional<FeatureTraits> traits = traits_of(state, feature);
    if (!traits) continue;
    const unsigned other_scope = feature == Feature::fdp ? 23 : 21;  // Endurance group, controller.
    data.put(4 * number, 4, 1U << (traits->per_namespace ? 20 : other_scope) | 1U);
  }
  return data;
}

}  // namespace ssdtlm::nvme
