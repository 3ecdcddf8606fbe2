#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace ssdtlm::test {

/// How a command ended.
struct Outcome {
  int status = 0;  ///< The exit status, or 128 plus the signal that killed it.
  std::string out;
  std::string err;
};

/// A temporary folder in which a test writes files and runs commands.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  /// Runs `ssdtlm WORDS...` in the folder, in a child process, since a process simulates only
  /// once. The child knows whatever the test has registered, such as a scheme with a planted fault.
  Outcome ssdtlm(const std::vector<std::string>& words) const;

  /// Runs any function that way. `meanwhile` gets the child's process id while it runs.
  Outcome in_child(const std::function<int()>& body,
                   const std::function<void(int)>& meanwhile = {}) const;

  /// Until the child has written to a file in that folder, even to one without a name.
  void await_output(int child, const std::string& folder) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace ssdtlm::test
