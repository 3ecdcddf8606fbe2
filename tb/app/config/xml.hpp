#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ssdtlm {

/// An element of the plain XML that holds parameters: text or further elements, and no attributes
/// that matter.
struct XmlElement {
  std::string name;
  std::string text;
  std::size_t line = 0;
  std::vector<XmlElement> children;
};

/// The root element. Throws an InputError that begins with the line.
XmlElement read_xml(std::string_view text);

}  // namespace ssdtlm
