#include "tb/app/config/xml.hpp"

#include <sstream>

#include <boost/property_tree/xml_parser.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

boost::property_tree::ptree read_xml(const std::string& text) {
  namespace parser = boost::property_tree::xml_parser;
  std::size_t elements = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '<' && text[at + 1] != '/') ++elements;
  }
  if (elements > max_xml_elements)
    throw InputError(fmt::format("XML may hold at most {} elements", max_xml_elements));

  boost::property_tree::ptree document;
  try {
    std::istringstream stream(text);
    parser::read_xml(stream, document, parser::no_comments);
  } catch (const parser::xml_parser_error& error) {
    throw InputError(
        fmt::format("line {}: the XML is damaged or cut off: {}", error.line(), error.message()));
  }
  return document;
}

}  // namespace ssdtlm
