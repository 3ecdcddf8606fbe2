#pragma once

#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "hw/protocol/sockets.hpp"
#include "tb/app/run/precondition.hpp"
#include "tb/drive/drive_model.hpp"
#include "tb/stimulus/workload/workload.hpp"

namespace ssdtlm {

/// Preconditions an embedded drive and writes its images, in the first instant of the simulation.
/// Until it has done so, the host's requests wait. It runs on the drive's event queue, and so
/// leaves the very state that `ssdtlm run` starts from.
class Loader {
 public:
  explicit Loader(DriveModel& drive);

  void add_image(const std::string& path, std::uint64_t address);
  /// The host's logical block. In a zone an image is padded to that, so that the host can go on.
  void set_block_size(std::uint32_t bytes) { block_bytes_ = bytes; }

 private:
  struct Image {
    std::string path;
    std::ifstream file;
    std::uint64_t address;
    std::uint64_t bytes;
  };

  [[noreturn]] void run();
  void play(RequestSource& phase);
  /// Why the drive's zones cannot take it; empty if they can.
  std::string misfit_in_zones(Image& image) const;
  void write(Image& image);
  /// The addresses from `begin` up to `end`, and zeros up to a whole block.
  void write(Image& image, std::uint64_t begin, std::uint64_t end, std::uint32_t block_bytes);
  void execute(const Request& request, Data data);
  void wait_for_rest();

  DriveModel& drive_;
  Preconditioning preconditioning_;
  std::vector<Image> images_;
  std::uint32_t block_bytes_ = sector_size;
  bool begun_ = false;
  CommandPayload command_;
  Thread thread_;
  Timer end_of_instant_;
};

}  // namespace ssdtlm
