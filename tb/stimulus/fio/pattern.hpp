#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tb/stimulus/fio/block_draw.hpp"
#include "tb/stimulus/fio/handle_choice.hpp"

namespace ssdtlm {

class FioZonedIo;

/// A request as fio has it: in bytes, here counted from the start of the namespace.
struct FioRequest {
  HostOp op = HostOp::flush;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint32_t file = 0;  ///< Among those of its thread.
  Placement placement;
  bool holds_zone = false;    ///< Until it completes; see FioZonedIo.
  bool frees_target = false;  ///< When it completes.
};

/// The files, addresses and sizes of a thread's requests, pass by pass.
class FioPattern {
 public:
  /// `zones` is null without `zonemode=zbd`.
  FioPattern(const FioThreadPlan& plan, const FioZonedIo* zones);

  /// Opens all files anew. With `randrepeat` it draws the numbers of the first pass again.
  void begin_pass();

  /// By the job's mix. In `trimwrite` it is a write, for which `next` may first give the trim.
  HostOp draw_direction();
  /// Empty once every file is at its end. With zones it is a draft, which one of the next three
  /// calls must follow.
  std::optional<FioRequest> next(HostOp op);
  /// Takes the draft as the zones have changed it. The random map may yet shorten it.
  void confirm(FioRequest& request);
  /// Another request takes its place, which uses up its address in the random map.
  void discard(const FioRequest& draft);
  void end_file();
  /// A flush takes a turn among the files too.
  void pass_turn();
  [[nodiscard]] bool ended() const { return files_left_ == 0; }

 private:
  /// Positions count from the start of the file.
  struct File {
    const FioFile* file;
    FioBlockDraw blocks;
    std::uint64_t zone = 0;  ///< Where the addresses begin: the offset, or the present stride.
    PerDirection<std::uint64_t> ends{};
    PerDirection<std::optional<std::uint64_t>> starts{};
    bool trimmed = false;  ///< In `trimwrite`: the write is next.
    bool ended = false;

    void start_over();
  };

  /// Counted from the file's `zone`.
  struct Place {
    std::uint64_t offset = 0;
    bool random = false;  ///< Only then does it count in the random map.
  };

  File* take_turn();
  std::optional<FioRequest> next_in(File& file, HostOp op);
  void follow_strides(File& file, HostOp op);
  void follow_zones(File& file, HostOp op);
  std::optional<Place> choose_place(File& file, HostOp op);
  std::optional<std::uint64_t> random_offset(File& file, HostOp op);
  std::optional<std::uint64_t> sequential_offset(File& file, HostOp op) const;
  std::uint64_t choose_size(HostOp op, std::uint64_t room);

  const FioThreadPlan* plan_;
  const FioJob* job_;
  const FioZonedIo* zones_;
  FioHandleChoice handles_;
  Place drawn_;  ///< Of the latest request.
  Random random_;
  Random first_pass_;
  std::vector<Random> size_draws_;  ///< By direction.
  std::vector<File> files_;
  std::size_t files_left_ = 0;
  File* serving_ = nullptr;
  std::size_t next_file_ = 0;
  std::uint64_t turn_left_ = 0;
  std::uint64_t run_left_ = 1;
  std::uint64_t zone_bytes_ = 0;
  PerDirection<std::uint64_t> sent_{};
};

}  // namespace ssdtlm
