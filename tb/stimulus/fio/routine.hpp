#pragma once

#include <coroutine>
#include <memory>

namespace ssdtlm {

/// A coroutine that begins at its first `resume`, and says with each `co_yield` what it waits for.
/// C++23 has it as std::generator.
template <class Wait>
class Routine {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming): the language's name.
  struct promise_type {
    Routine get_return_object() { return Routine(this); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const Wait& wanted) {
      wait = wanted;
      return {};
    }
    void return_void() {}
    [[noreturn]] void unhandled_exception() { throw; }

    Wait wait{};
  };

  Routine() = default;

  /// Whether it exists, and has not returned.
  explicit operator bool() const { return promise_ && !Handle::from_promise(*promise_).done(); }
  [[nodiscard]] const Wait& wait() const { return promise_->wait; }
  void resume() { Handle::from_promise(*promise_).resume(); }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  struct Destroy {
    void operator()(promise_type* promise) const { Handle::from_promise(*promise).destroy(); }
  };

  explicit Routine(promise_type* promise) : promise_(promise) {}

  std::unique_ptr<promise_type, Destroy> promise_;
};

}  // namespace ssdtlm
