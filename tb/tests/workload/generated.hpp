#pragma once

#include <list>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "tb/stimulus/workload/generator.hpp"

namespace ssdtlm::test {

using Generated = std::vector<Request>;

inline constexpr DriveShape generated_drive{.capacity = std::uint64_t{16} << 30U,
                                            .page_size = 8192};

/// `words` are settings without "workload.".
inline std::unique_ptr<Workload> generator_of(const std::string& words, Settings settings = {}) {
  std::istringstream stream("requests=40000 " + words);
  for (std::string word; stream >> word;) {
    settings.set("workload." + word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  }
  return make_generator(settings, generated_drive);
}

inline Generated requests_from(Workload& generator) {
  Generated requests;
  for (Request request; generator.next(request);) requests.push_back(request);
  return requests;
}

inline Generated generate(const std::string& words, Settings settings = {}) {
  return requests_from(*generator_of(words, std::move(settings)));
}

inline Generated writes_among(Generated requests) {
  std::erase_if(requests, [](const Request& r) { return r.op != HostOp::write; });
  return requests;
}

template <class Measure>
double mean_of(const Generated& requests, Measure measure) {
  double sum = 0;
  for (const Request& request : requests) sum += measure(request);
  return sum / static_cast<double>(requests.size());
}

/// The hit ratio of a plain LRU cache of pieces of `sectors`, from cold.
inline double lru_hits(const Generated& requests, std::size_t entries, std::uint64_t sectors = 8) {
  std::list<std::uint64_t> order;
  std::unordered_map<std::uint64_t, std::list<std::uint64_t>::iterator> cached;
  double lookups = 0;
  double hits = 0;
  for (const Request& request : requests) {
    for (std::uint64_t piece = request.sector / sectors;
         piece * sectors < request.sector + request.sectors; ++piece) {
      lookups += 1;
      if (const auto found = cached.find(piece); found != cached.end()) {
        hits += 1;
        order.erase(found->second);
      } else if (cached.size() == entries) {
        cached.erase(order.back());
        order.pop_back();
      }
      cached[piece] = order.insert(order.begin(), piece);
    }
  }
  return hits / lookups;
}

}  // namespace ssdtlm::test
