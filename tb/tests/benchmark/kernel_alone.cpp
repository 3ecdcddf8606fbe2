// `ssdtlm_kernel_alone methods|threads COUNT` has the SystemC kernel make so many activations of
// processes that do nothing: the least that a run with as many can cost.

#include <sysc/kernel/sc_spawn.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <systemc>

namespace {

constexpr std::size_t thread_count = 32;

/// As the event queue's method does.
void step_time(std::uint64_t& left, sc_core::sc_event& due) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.set_sensitivity(&due);
  const sc_core::sc_time step(1, sc_core::SC_NS);
  sc_core::sc_spawn(
      [&, step] {
        if (--left != 0) due.notify(step);
      },
      "method", &options);
}

/// As the firmware's threads do.
void hand_on(std::uint64_t& left, std::vector<sc_core::sc_event>& turns) {
  for (std::size_t index = 0; index < turns.size(); ++index) {
    sc_core::sc_spawn_options options;
    options.dont_initialize();
    options.set_sensitivity(&turns[index]);
    sc_core::sc_event& next = turns[(index + 1) % turns.size()];
    const auto body = [&left, &next] {
      for (; --left != 0; sc_core::wait()) next.notify();
    };
    sc_core::sc_spawn(body, sc_core::sc_gen_unique_name("thread"), &options);
  }
  turns.front().notify(sc_core::SC_ZERO_TIME);
}

}  // namespace

int sc_main(int argc, char* argv[]) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::uint64_t left = words.size() == 2 ? std::stoull(words[1]) : 0;
  if (left == 0 || (words[0] != "methods" && words[0] != "threads")) {
    std::fputs("usage: ssdtlm_kernel_alone methods|threads COUNT\n", stderr);
    return 2;
  }
  std::vector<sc_core::sc_event> events(thread_count);
  if (words[0] == "methods") {
    step_time(left, events.front());
  } else {
    hand_on(left, events);
  }
  sc_core::sc_start();
  return left == 0 ? 0 : 1;
}

int main(int argc, char* argv[]) { return sc_core::sc_elab_and_sim(argc, argv); }
