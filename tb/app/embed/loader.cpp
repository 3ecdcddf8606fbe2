#include "tb/app/embed/loader.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <span>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/run/memory_estimate.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t image_pages_per_write = 16;

Preconditioning plan_without_workload(DriveModel& drive) {
  if (shrink_factor(drive.settings()) != 1)
    throw InputError("geometry.shrink: a platform's addresses cannot be made smaller");
  Preconditioning plan = plan_preconditioning(drive.hardware().settings, drive, nullptr);
  require_memory_for(plan.filled_units, false);
  if (plan.computed) plan.computed->current_stamp = plan.computed->outdated_stamp = 0;
  return plan;
}

}  // namespace

Loader::Loader(DriveModel& drive)
    : drive_(drive),
      preconditioning_(plan_without_workload(drive)),
      thread_(drive.event_queue(), [this] { run(); }),
      end_of_instant_(
          drive.event_queue(), [this] { thread_.wake_at(drive_.event_queue().now()); },
          Timer::Turn::last) {
  drive.hold_host(true);
  thread_.wake_at(drive.event_queue().now());
}

void Loader::add_image(const std::string& path, std::uint64_t address) {
  const auto refuse = [&](const std::string& why) {
    return InputError(fmt::format("cannot load the image '{}': {}", path, why));
  };
  if (begun_) throw refuse("the simulation has started");
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(path, error);
  if (error) throw refuse(error.message());
  if (address % sector_size != 0) {
    throw refuse(fmt::format("the address {} is not a multiple of {}", address, sector_size));
  }
  if (address > drive_.capacity() || bytes > drive_.capacity() - address) {
    throw refuse(fmt::format("{} bytes from address {} do not fit in a drive of {}", bytes, address,
                             drive_.capacity()));
  }
  Image image{path, std::ifstream(path, std::ios::binary), address, bytes};
  if (!image.file) throw refuse(std::generic_category().message(errno));
  if (const std::string misfit = misfit_in_zones(image); !misfit.empty()) throw refuse(misfit);
  note_input(path, "image");
  images_.push_back(std::move(image));
}

std::string Loader::misfit_in_zones(Image& image) const {
  const ZoneLayout& zones = drive_.namespaces().zones();
  const std::uint64_t first = std::max(image.address / sector_size, zones.first_sector);
  const std::uint64_t end = image.address + image.bytes;
  if (zones.namespaces == 0 || first * sector_size >= end) return "";
  if (first != zones.start_of(zones.zone_of(first)))
    return fmt::format("the address {} lies within a zone, and not at its start", image.address);
  std::vector<char> buffer(image_pages_per_write * drive_.geometry().page_size);
  for (std::uint32_t zone = zones.zone_of(first); zones.start_of(zone) * sector_size < end;
       ++zone) {
    if (zone % zones.zones + zones.read_only >= zones.zones)
      return fmt::format("it reaches zone {}, which is read-only", zone);
    const std::uint64_t next = std::min(end, zones.start_of(zone + 1) * sector_size);
    for (std::uint64_t at = (zones.start_of(zone) + zones.capacity_sectors) * sector_size;
         at < next; at += buffer.size()) {
      const auto length = static_cast<std::streamsize>(std::min(buffer.size(), next - at));
      image.file.seekg(static_cast<std::streamoff>(at - image.address)).read(buffer.data(), length);
      if (std::count(buffer.begin(), buffer.begin() + length, '\0') != length)
        return fmt::format("it has data past the capacity of zone {}", zone);
    }
  }
  return "";
}

void Loader::run() {
  begun_ = true;
  drive_.begin_preconditioning();
  wait_for_rest();
  if (preconditioning_.computed) drive_.compute(*preconditioning_.computed);
  for (const auto& phase : std::exchange(preconditioning_.phases, {})) play(*phase);
  for (Image& image : images_) write(image);
  images_.clear();
  wait_for_rest();
  drive_.go_cold();
  wait_for_rest();
  drive_.end_preconditioning();
  drive_.hold_host(false);
  while (true) thread_.sleep();
}

void Loader::play(RequestSource& phase) {
  // The testbench's host also asks one request ahead, which decides where `steady` ends.
  Request ahead;
  const auto look_ahead = [&] { return !phase.satisfied() && phase.next(ahead); };
  for (bool more = look_ahead(); more;) {
    const Request request = ahead;
    more = look_ahead();
    execute(request, Data());  // Zeros take up flash like any data, and no memory.
  }
  wait_for_rest();
  drive_.drain();
  wait_for_rest();
}

void Loader::write(Image& image) {
  const ZoneLayout& zones = drive_.namespaces().zones();
  const std::uint64_t end = image.address + image.bytes;
  const std::uint64_t zones_from = drive_.namespaces().conventional_sectors() * sector_size;
  write(image, image.address, std::min(end, zones_from), sector_size);
  for (std::uint64_t at = std::max(image.address, zones_from); at < end;
       at += std::uint64_t{zones.zone_sectors} * sector_size) {
    const auto manage = [&](ZoneAction action) {
      execute({.sector = at / sector_size, .op = HostOp::zone, .placement = {action}}, Data());
    };
    manage(ZoneAction::reset);
    const std::uint64_t capacity = std::uint64_t{zones.capacity_sectors} * sector_size;
    write(image, at, std::min(end, at + capacity), block_bytes_);
    if (end - at <= capacity - block_bytes_) manage(ZoneAction::close);
  }
}

void Loader::write(Image& image, std::uint64_t begin, std::uint64_t end,
                   std::uint32_t block_bytes) {
  const std::uint64_t stride = image_pages_per_write * drive_.geometry().page_size;
  std::vector<char> buffer;
  image.file.seekg(static_cast<std::streamoff>(begin - image.address));
  for (std::uint64_t at = begin; at < end;) {
    const std::uint64_t length = std::min(end - at, stride - at % stride);
    const auto sectors =
        static_cast<std::uint32_t>(divide_up(length, block_bytes) * block_bytes / sector_size);
    buffer.assign(std::size_t{sectors} * sector_size, 0);
    if (!image.file.read(buffer.data(), static_cast<std::streamsize>(length))) {
      throw InputError(fmt::format("cannot read the image '{}' to its end", image.path));
    }
    execute({.sector = at / sector_size, .sectors = sectors, .op = HostOp::write},
            Data::from_bytes(std::as_bytes(std::span(buffer))));
    at += length;
  }
}

void Loader::execute(const Request& request, Data data) {
  command_.op = request.op;
  command_.sector = request.sector;
  command_.sectors = request.sectors;
  command_.placement = request.placement;
  command_.write_data = std::move(data);
  drive_.execute(command_, thread_);
  if (!command_.is_response_ok()) {
    throw Fault(fmt::format("while preconditioning or loading an image: the drive answered {}",
                            command_.get_response_status() == tlm::TLM_GENERIC_ERROR_RESPONSE
                                ? std::string(name_of(command_.status))
                                : command_.get_response_string()));
  }
}

void Loader::wait_for_rest() {
  end_of_instant_.fire_at(drive_.event_queue().now());
  thread_.sleep();
}

}  // namespace ssdtlm
