#include "tb/stimulus/fio/pattern.hpp"

#include "tb/stimulus/fio/zoned_io.hpp"

namespace ssdtlm {

FioPattern::FioPattern(const FioThreadPlan& plan, const FioZonedIo* zones)
    : plan_(&plan),
      job_(plan.job.get()),
      zones_(zones),
      handles_(plan),
      random_(plan.random),
      first_pass_(random_) {
  files_.reserve(plan.files.size());
  for (const FioFile& file : plan.files) files_.push_back({&file, {*job_, file, random_}});
  first_pass_ = random_;
}

void FioPattern::File::start_over() {
  ends.fill(zone);
  starts = {};
  trimmed = false;
  blocks.start_over();
}

void FioPattern::begin_pass() {
  if (job_->randrepeat) random_ = first_pass_;
  // Writes and trims draw alike, so that in `trimwrite` each write has the size of its trim.
  const std::uint64_t seed = random_.next();
  size_draws_ = {{seed, "read"}, {seed, "write"}, {seed, "write"}};
  for (File& file : files_) {
    file.zone = file.file->offset;
    file.ended = false;
    file.start_over();
  }
  files_left_ = files_.size();
  serving_ = nullptr;
  zone_bytes_ = 0;
}

HostOp FioPattern::draw_direction() {
  if (job_->mixes()) return random_.below(100) < job_->rwmixread ? HostOp::read : HostOp::write;
  if (job_->does[HostOp::read]) return HostOp::read;
  return job_->does[HostOp::write] ? HostOp::write : HostOp::trim;
}

FioPattern::File* FioPattern::take_turn() {
  if (ended()) return nullptr;
  const bool stays =
      serving_ != nullptr && !serving_->ended &&
      (files_.size() == 1 || job_->file_service == "sequential" || --turn_left_ != 0);
  if (stays) return serving_;
  do {
    const bool draws = job_->file_service == "random";
    serving_ = &files_[draws ? random_.below(files_.size()) : next_file_++ % files_.size()];
  } while (serving_->ended);
  turn_left_ = job_->file_turn;
  return serving_;
}

void FioPattern::pass_turn() { take_turn(); }

std::optional<FioRequest> FioPattern::next(HostOp op) {
  while (File* file = take_turn()) {
    if (job_->trims_then_writes()) op = file->trimmed ? HostOp::write : HostOp::trim;
    // A mix on zones begins with a write, so that there is something to read.
    if (zones_ != nullptr && job_->sends(HostOp::write) && op == HostOp::read &&
        !job_->read_beyond_wp && !file->starts[HostOp::write])
      op = HostOp::write;
    std::optional<FioRequest> request = next_in(*file, op);
    if (request && zones_ == nullptr) confirm(*request);
    if (request && request->bytes != 0) return request;
    end_file();
  }
  return std::nullopt;
}

void FioPattern::discard(const FioRequest& draft) {
  if (drawn_.random) serving_->blocks.cover(draft.op, drawn_.offset, draft.bytes);
}

void FioPattern::end_file() {
  serving_->ended = true;
  --files_left_;
}

std::optional<FioRequest> FioPattern::next_in(File& file, HostOp op) {
  const FioFile& whole = *file.file;
  if (job_->has_strides()) follow_strides(file, op);
  if (zones_ != nullptr && !job_->random) follow_zones(file, op);
  drawn_ = {};
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  if (job_->random && job_->trims_then_writes() && op == HostOp::write) {
    if (!file.trimmed) return std::nullopt;  // A new stride has come between the two.
    start = file.starts[HostOp::trim].value_or(0);
    bytes = file.ends[HostOp::trim] - start;
    if (--run_left_ == 0) run_left_ = job_->run_length;
  } else {
    const std::optional<Place> place = choose_place(file, op);
    if (!place || place->offset >= whole.size) return std::nullopt;
    start = file.zone + place->offset;
    const HostOp by_kind = place->random ? HostOp::write : HostOp::read;
    const std::uint64_t end = whole.offset + whole.size;
    bytes = choose_size(job_->bs_is_seq_rand ? by_kind : op, end - std::min(start, end));
    // A request may pass the end of `size` on a device, but never the end of a file.
    if (zones_ != nullptr ? start >= end : start + bytes > whole.length) return std::nullopt;
    if (bytes == 0) return std::nullopt;
    drawn_ = *place;
  }
  return FioRequest{op, whole.base + start, bytes,
                    static_cast<std::uint32_t>(&file - files_.data())};
}

void FioPattern::confirm(FioRequest& request) {
  File& file = *serving_;
  const HostOp op = request.op;
  const std::uint64_t covered =
      drawn_.random ? file.blocks.cover(op, drawn_.offset, request.bytes) : request.bytes;
  if (covered != 0 || zones_ == nullptr) request.bytes = covered;  // A zone is held for it by now.
  if (request.bytes == 0) return;
  const std::uint64_t start = request.offset - file.file->base;
  file.starts[op] = start;
  file.ends[op] = start + request.bytes;
  file.trimmed =
      job_->trims_then_writes() && file.starts[HostOp::trim] != file.starts[HostOp::write];
  if (job_->random) file.trimmed = job_->trims_then_writes() && op == HostOp::trim;
  zone_bytes_ += request.bytes;
  ++sent_[op];
  if (op == HostOp::write && job_->fdp) request.placement.id = handles_.next(request.file, start);
}

void FioPattern::follow_strides(File& file, HostOp op) {
  if (zone_bytes_ >= job_->zonesize) {
    zone_bytes_ = 0;
    file.zone += job_->zonerange + job_->zoneskip.bytes;
    if (file.zone >= file.file->length) file.zone = file.file->offset;
  }
  if (file.ends[op] >= file.zone + job_->zonerange) file.ends[op] = file.zone;
  if (zone_bytes_ % job_->zonerange == 0) file.start_over();
}

/// Steps over what lies past a zone's capacity, and over the zones of `zoneskip`.
void FioPattern::follow_zones(File& file, HostOp op) {
  const FioFile& whole = *file.file;
  std::uint64_t& end = file.ends[op];
  const std::uint64_t place = end % job_->zonesize;
  const bool has_read_all = op == HostOp::read && !job_->read_beyond_wp &&
                            place >= zones_->written_at(&file - files_.data(), end);
  const bool has_filled = op == HostOp::write && place >= job_->zonecapacity;
  if (has_filled) end += job_->zonesize - place;
  const bool leaves = has_read_all || has_filled || zone_bytes_ >= job_->zonesize;
  if (job_->zoneskip.bytes == 0 || !leaves) return;
  zone_bytes_ = 0;
  file.zone += job_->zonesize + job_->zoneskip.bytes;
  if (file.zone >= whole.offset + whole.size) file.zone = whole.offset;
  end = file.zone;
}

std::optional<FioPattern::Place> FioPattern::choose_place(File& file, HostOp op) {
  const bool begins_run = --run_left_ == 0;
  if (begins_run) run_left_ = job_->run_length;
  const std::uint64_t percent = job_->percentage_random[op];
  const bool jumps = job_->random && begins_run && (percent == 100 || random_.below(100) < percent);
  if (!begins_run && job_->identical_runs)
    return Place{file.starts[op].value_or(file.zone) - file.zone};
  std::optional<std::uint64_t> offset = jumps ? std::nullopt : sequential_offset(file, op);
  if (!offset && job_->random) offset = random_offset(file, op);
  if (!offset) return std::nullopt;
  return Place{*offset, jumps};
}

std::optional<std::uint64_t> FioPattern::random_offset(File& file, HostOp op) {
  std::optional<std::uint64_t> block = file.blocks.draw(op, sent_[op], random_);
  if (!block && job_->time_based) {
    file.start_over();
    block = file.blocks.draw(op, sent_[op], random_);
  }
  if (!block) return std::nullopt;
  return std::min<Wide>(Wide{*block} * job_->sizes[op].alignment, file.file->size);
}

std::optional<std::uint64_t> FioPattern::sequential_offset(File& file, HostOp op) const {
  const FioFile& whole = *file.file;
  std::uint64_t& end = file.ends[op];
  const bool wraps = (job_->time_based && files_.size() == 1) ||
                     (job_->does[HostOp::write] && job_->io_size.bytes > plan_->size);
  if (wraps && end >= whole.offset + whole.size) end = file.zone;
  if (end >= whole.length) return std::nullopt;
  if (job_->skip < 0 && end == file.zone && file.zone != 0) end = whole.size;
  const auto skip = static_cast<std::uint64_t>(job_->skip);
  const std::uint64_t offset = end - file.zone;
  if (offset == 0 || skip == 0) return offset;
  // A step below zero wraps, and so also leads past the end.
  if (offset + skip < whole.length) return offset + skip;
  return job_->skip > 0 ? file.zone : whole.size + skip;
}

std::uint64_t FioPattern::choose_size(HostOp op, std::uint64_t room) {
  const FioSizes& sizes = job_->sizes[op];
  Random& random = size_draws_[raw(op)];
  if (sizes.least == sizes.most) return sizes.least;
  if (sizes.least > room) return 0;
  const auto rounded = [&](std::uint64_t bytes) {
    return std::min(sizes.most, job_->bs_unaligned ? bytes : bytes - bytes % sizes.least);
  };
  if (sizes.split.empty()) {
    // Of the draws that fit, each is as likely as before.
    const std::uint64_t step = job_->bs_unaligned ? 1 : sizes.least;
    const std::uint64_t draws =
        room >= sizes.most ? sizes.most : room / step * step + step - sizes.least;
    return rounded(sizes.least + random.below(draws));
  }
  // The commonest size also takes the percents that no size has.
  for (int tries = 0; tries < 10'000; ++tries) {
    const std::uint64_t point = random.below(100);
    std::uint64_t percent = 0;
    for (const FioSizes::Share& share : sizes.split) {
      percent += share.percent;
      if (share.percent != 0 && point < percent && share.bytes <= room) return rounded(share.bytes);
    }
    if (const std::uint64_t last = rounded(sizes.split.back().bytes); last <= room) return last;
  }
  return 0;
}

}  // namespace ssdtlm
