#include "tb/app/config/xml.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {
namespace {

constexpr std::size_t max_xml_nesting = 16;

std::string unescaped(std::string_view text) {
  constexpr auto entities = std::to_array<std::pair<std::string_view, char>>(
      {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}});
  std::string plain;
  while (!text.empty()) {
    const auto* entity = std::ranges::find_if(
        entities, [&](const auto& candidate) { return text.starts_with(candidate.first); });
    plain += entity == entities.end() ? text.front() : entity->second;
    text.remove_prefix(entity == entities.end() ? 1 : entity->first.size());
  }
  return plain;
}

class XmlReader {
 public:
  explicit XmlReader(std::string_view text) : rest_(text) {}

  XmlElement read() {
    while (rest_.find('<') != std::string_view::npos) {
      open_.back().text += unescaped(take_until("<"));
      if (rest_.starts_with("!--")) {
        take_until("-->");
      } else {
        read_tag(take_until(">"));
      }
    }
    if (open_.size() > 1) fail("the XML is cut off within " + quote(open_.back().name));
    if (open_.front().children.empty()) throw InputError("it holds no XML element");
    if (open_.front().children.size() != 1) fail("an XML file has one element around all else");
    return std::move(open_.front().children.front());
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("line {}: {}", line_, cause));
  }

  std::string_view take_until(std::string_view mark) {
    const std::size_t end = rest_.find(mark);
    if (end == std::string_view::npos) fail("the XML is cut off before " + quote(mark));
    const std::string_view taken = rest_.substr(0, end);
    line_ += std::ranges::count(taken, '\n');
    rest_.remove_prefix(end + mark.size());
    return taken;
  }

  void read_tag(std::string_view tag) {
    if (tag.starts_with('?') || tag.starts_with("!DOCTYPE")) return;
    if (tag.starts_with('/')) {
      if (open_.size() == 1 || trim(tag.substr(1)) != open_.back().name) {
        fail(quote(tag) + " ends no element that is open here");
      }
    } else {
      if (open_.size() > max_xml_nesting) {
        fail(fmt::format("elements may be nested at most {} deep", max_xml_nesting));
      }
      open_.push_back({std::string(tag.substr(0, tag.find_first_of(" \t\r\n/"))), "", line_});
      if (!tag.ends_with('/')) return;
    }
    XmlElement done = std::move(open_.back());
    open_.pop_back();
    done.text = std::string(trim(done.text));
    open_.back().children.push_back(std::move(done));
  }

  std::string_view rest_;
  std::size_t line_ = 1;
  std::vector<XmlElement> open_ = std::vector<XmlElement>(1);  ///< The first is the document.
};

}  // namespace

XmlElement read_xml(std::string_view text) { return XmlReader(text).read(); }

}  // namespace ssdtlm
