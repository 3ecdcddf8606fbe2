#include "hw/base/namespaces.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {
namespace {

const CountSetting nvme_namespaces{
    {.key = "nvme.namespaces",
     .initial = "1",
     .min = "1",
     .max = "1024",
     .description = "Equal parts of the capacity, each with addresses of its own. They share the "
                    "flash and the FTL."}};

}  // namespace

std::uint32_t namespace_count(const Settings& settings) {
  return settings.holds("host.interface", "sata") ? 1 : settings.get32(nvme_namespaces);
}

Namespaces::Namespaces(const Settings& settings, std::uint64_t capacity_sectors,
                       std::uint32_t page_sectors, const ZoneLayout& zones, const FdpLayout& fdp)
    : zones_(zones),
      fdp_(fdp),
      conventional_(namespace_count(settings) - zones.namespaces),
      capacity_(capacity_sectors) {
  if (conventional_ == 0) return;
  const std::uint64_t pages = conventional_sectors() / page_sectors;
  each_ = pages / conventional_ * page_sectors;
  if (each_ == 0)
    throw InputError(fmt::format("nvme.namespaces: the drive exports only {} pages", pages));
}

}  // namespace ssdtlm
