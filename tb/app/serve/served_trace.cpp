#include "tb/app/serve/served_trace.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "tb/app/serve/notice.hpp"
#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

constexpr const char* served_trace_name = "served-trace.csv";

bool begins_as_served_trace(std::string_view start) {
  return start.starts_with("time_ns,device,op,offset,size,fua");
}

}  // namespace

ServedTrace::ServedTrace(const std::filesystem::path& folder, const Namespaces& namespaces)
    : namespaces_(namespaces),
      path_(folder / served_trace_name),
      file_(std::in_place, path_),
      writer_(
          Registry<OutputFormat>::all().at("native"), {},
          [this](std::string_view text) { write(text); }, namespaces.fdp().handles != 0) {
  refuse_foreign(path_, begins_as_served_trace);
}

void ServedTrace::add(const Completion& completion) {
  const HostRequest& request = completion.command;
  const std::size_t place = request.id - first_id_;
  if (place >= unwritten_.size()) unwritten_.resize(place + 1);
  unwritten_[place].completed = true;
  if (!is_refusal(request.status)) {
    std::uint32_t space = namespaces_.count();
    while (namespaces_.first_sector(space) > request.drive_sector) --space;
    const bool flush = request.op == HostOp::flush;
    const std::uint64_t sector = request.drive_sector - namespaces_.first_sector(space);
    unwritten_[place].record = {.time = completion.arrival.count(),
                                .offset = flush ? 0 : sector * sector_size,
                                .size = std::uint64_t{request.sectors} * sector_size,
                                .device = space - 1,
                                .op = request.op,
                                .fua = request.fua,
                                .placement = flush ? Placement{} : request.placement};
  }
  while (!unwritten_.empty() && unwritten_.front().completed) write_first();
}

void ServedTrace::write_first() {
  if (std::optional<TraceRecord>& record = unwritten_.front().record) {
    if (!start_) start_ = record->time;
    record->time -= *start_;
    writer_.write(*record, fmt::format("n{}", record->device + 1));
  }
  unwritten_.pop_front();
  ++first_id_;
}

void ServedTrace::write(std::string_view text) {
  try {
    if (file_) file_->write(text);
  } catch (const std::system_error& error) {
    give_up(error);
  }
}

void ServedTrace::give_up(const std::exception& error) {
  print_notice("warning: {}; going on without the trace", error.what());
  failure_ = std::current_exception();
  file_.reset();  // Its space may be enough for the results and the drive's contents.
}

void ServedTrace::commit(OutputSet& set) {
  while (!unwritten_.empty()) write_first();
  writer_.finish();
  try {
    if (file_) return file_->commit(set);
  } catch (const std::system_error& error) {
    give_up(error);
  }
  set.drop(path_, begins_as_served_trace);
}

}  // namespace ssdtlm
