#include "tb/app/serve/server.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/run/process_memory.hpp"
#include "tb/app/serve/notice.hpp"
#include "tb/drive/power_supply.hpp"
#include "tb/observe/results/json.hpp"
#include "tb/serve/limits.hpp"

namespace ssdtlm {
namespace {

using namespace std::chrono_literals;

/// How long it waits for the network, with commands in the drive and without. The first is how
/// late a completion can be on an idle machine.
constexpr std::chrono::nanoseconds busy_wait = 20us;
constexpr std::chrono::nanoseconds idle_wait = 1ms;

constexpr std::uint64_t most_peer_messages = 100;

}  // namespace

Server::Server(Simulation& simulation, nvme::tcp::Network& network, Options options,
               ServedTrace* trace)
    : drive_(simulation.drive()),
      network_(network),
      options_(std::move(options)),
      relay_("relay", drive_, simulation.host(), clock_, trace),
      subsystem_("nvme", drive_.hardware(), drive_.namespaces()),
      target_(
          subsystem_, options_.nqn, options_.peer_timeout,
          [this](const std::string& peer, const std::string& why) { tell_of_peer(peer, why); }) {
  subsystem_.drive.bind(relay_.socket);
  simulation.listen(relay_);
  simulation.replace_load(*this);
}

void Server::start(SubmissionQueue& queue) {
  subsystem_.require_whole_blocks(drive_.zones());
  queue_ = &queue;
  queue.begin_loop(0);
  memory_at_start_ = ProcessMemory::now().used;
  network_.catch_signals();
  print_notice("serving {} at {} until Ctrl-C", options_.nqn, network_.address());
  clock_.start(queue.now());
  queue.wake_at(queue.now());
}

void Server::wake() {
  network_.send();
  relay_.note_sent();
  target_.serve(queue_->now());
  network_.send();
  follow_power();
  watch_memory();
  served_for_ = clock_.wall();
  if (stopping_) {
    hang_up();
    if (PowerSupply* power = drive_.power()) power->disarm();
    return queue_->close();
  }
  listen();
  queue_->wake_at(clock_.step_from(queue_->now()));
}

void Server::listen() {
  const Time behind = clock_.wall() - clock_.lost() - queue_->now();
  const auto patience = subsystem_.idle() ? idle_wait : busy_wait;
  auto news =
      network_.wait(patience - std::chrono::duration_cast<std::chrono::nanoseconds>(behind));
  connections_ += news.accepted.size() + news.turned_away.size();
  for (auto& stream : news.accepted) target_.add(std::move(stream));
  for (const std::string& peer : news.turned_away)
    tell_of_peer(peer, fmt::format("there are {} already", nvme::tcp::most_connections));
  stopping_ = news.stop;
  cut_wanted_ |= news.cut_power;
}

void Server::hang_up() {
  target_.close_all();
  network_.send();
  network_.close();
}

void Server::tell_of_peer(const std::string& peer, const std::string& why) {
  if (++connections_ended_ > most_peer_messages) return;
  print_notice("ended the connection from {}: {}{}", peer, why,
               connections_ended_ == most_peer_messages ? "; further ones are only counted" : "");
}

void Server::follow_power() {
  PowerSupply* power = drive_.power();
  if (power == nullptr) {
    if (std::exchange(cut_wanted_, false))
      print_notice("cannot cut the power without --set power.expect_cuts=true");
    return;
  }
  if (!power->serving()) return;
  if (std::exchange(last_failure_told_, power->last_failure()) != power->last_failure()) {
    print_notice("recovered from a power cut in {}",
                 readable_time(queue_->now() - power->last_failure()));
  }
  if (std::exchange(cut_wanted_, false) && !stopping_) power->cut_now();
}

void Server::watch_memory() {
  if (queue_->now() - memory_watched_at_ < 100ms) return;
  memory_watched_at_ = queue_->now();
  // Enough for what can come before the next look, and for saving the drive.
  const ProcessMemory memory = ProcessMemory::now();
  constexpr std::uint64_t least_left = 128U << 20U;
  out_of_memory_ =
      memory.used > memory_at_start_ && memory.left < std::max(least_left, memory.used / 6);
  stopping_ |= out_of_memory_;
}

void Server::describe(nlohmann::ordered_json& results) const {
  results["workload"].push_back(fmt::format("what hosts sent to {} over NVMe/TCP", options_.nqn));
  results["platform"] = {{"drive", options_.nqn},
                         {"connections", connections_},
                         {"connections_ended", connections_ended_}};
  const LatencyDistribution& late = relay_.lateness();
  Json& pacing = results["simulator"]["pacing"];
  pacing = {{"wall_time_us", to_us(served_for_)},
            {"lost_time_us", to_us(clock_.lost())},
            {"late_us", nullptr}};
  if (late.count() == 0) return;
  const double p99 = late.percentile(990'000);
  pacing["late_us"] = {{"mean", late.mean()},
                       {"min", late.min()},
                       {"p50", late.percentile(500'000)},
                       {"p99", p99},
                       {"max", late.max()}};
  if (p99 <= 1000 && clock_.lost() <= served_for_ / 100) return;
  results["warnings"].push_back(
      "The model has fallen behind the wall clock, so hosts have seen a slower drive than these "
      "results show; see simulator.pacing.");
}

std::string Server::summarize_pacing() const {
  const LatencyDistribution& late = relay_.lateness();
  if (late.count() == 0) return "";
  const auto text = [](double us) { return readable_time(Time{std::llround(us * 1e6)}); };
  return fmt::format(
      "\nReal time     {}, of which the model lost {}; completions were late by {} (p99 {})\n",
      readable_time(served_for_), readable_time(clock_.lost()), text(late.mean()),
      text(late.percentile(990'000)));
}

}  // namespace ssdtlm
