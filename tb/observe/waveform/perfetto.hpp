#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hw/context.hpp"
#include "hw/nand/nand_features.hpp"
#include "hw/protocol/onfi.hpp"
#include "tb/observe/host_request.hpp"
#include "tb/observe/waveform/selection.hpp"
#include "tb/observe/waveform/trace_events.hpp"

namespace ssdtlm {

/// Records requests, threads, cores, buses and dies as tracks, and each request's way through them.
class Perfetto final : public CompletionListener,
                       tlm::tlm_analysis_if<const HostCommand*>,
                       tlm::tlm_analysis_if<ThreadSpan>,
                       tlm::tlm_analysis_if<CoreSpan>,
                       tlm::tlm_analysis_if<Grant> {
 public:
  Perfetto(const std::filesystem::path& path, const Selection& selection,
           HardwareContext& hardware);

  void completed(const Completion& completion) override;
  void commit(OutputSet& set);
  void detach(HardwareContext& hardware);

 private:
  using Track = TraceEvents::Track;

  /// The last array work of a die, or of a group of its planes. It is written when the next begins,
  /// since a suspend can cut it.
  struct Die {
    Track track = 0;
    std::string name;
    std::string arguments;
    Time from{};
    Time to{};
  };
  struct Channel {
    Track bus = 0;
    std::vector<Die> dies;    ///< None if the channel is left out.
    std::vector<Die> groups;  ///< Of planes that read independently, die by die.
  };
  struct Tracks {
    TraceEvents::Group group;
    std::vector<Track> tracks;
  };

  void write(const HostCommand* const& submitted) override;
  void write(const ThreadSpan& span) override;
  void write(const CoreSpan& span) override;
  void write(const Grant& grant) override;

  void show_on_bus(const Grant& grant);
  void start_array_work(Die& die, const Tenure& tenure);
  Track track_in(Tracks& tracks, std::string_view kind, std::size_t number);
  Track lane_for(Time from, Time to);
  void add_hop(std::uint64_t request, Track track, Time from, Time to);
  void draw_arrows();

  const HardwareContext& hardware_;
  PlaneGroups groups_;
  Window window_;
  TraceEvents events_;
  Tracks lanes_{events_.add_group("host requests")};
  Tracks threads_{events_.add_group("firmware threads")};
  Tracks cores_{events_.add_group("cores")};
  std::vector<Channel> channels_;
  std::multimap<Time, Track> lanes_by_end_;

  /// Of the outstanding requests.
  std::unordered_map<std::uint64_t, std::vector<TraceEvents::Hop>> hops_;
  /// The last to complete. Their threads can end after them, in the same instant.
  std::vector<std::uint64_t> completed_;
  Time completed_at_{};
};

}  // namespace ssdtlm
