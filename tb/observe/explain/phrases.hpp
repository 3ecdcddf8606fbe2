#pragma once

#include <string>
#include <vector>

#include "tb/observe/explain/story.hpp"

namespace ssdtlm {

/// Flash operations of one kind that stood in a request's way.
struct Obstacle {
  TimeSum time{};
  std::string text;  ///< "erasing block 17 of plane 0 for GC"
};

/// Puts the steps of a story into words.
class Phrases {
 public:
  explicit Phrases(const Geometry& geometry) : geometry_(geometry) {}

  /// "waited 3.1 ms for die 2.0.0". The length may be empty.
  [[nodiscard]] std::string step(const StoryStep& step, const std::string& length) const;

  /// The longest first.
  [[nodiscard]] std::vector<Obstacle> obstacles(const StoryStep& step) const;

 private:
  [[nodiscard]] std::string flash_step(const StoryStep& step, const std::string& length) const;
  [[nodiscard]] std::string die_name(PlaneId plane) const;

  const Geometry& geometry_;
};

}  // namespace ssdtlm
