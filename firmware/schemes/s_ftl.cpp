// S-FTL (Jiang et al., MSST 2011): whole translation pages are cached, and what was written in
// order takes next to no room.

#include "firmware/page_mapped/map_design.hpp"

namespace ssdtlm {
namespace {

const Registration<FtlFactory> s_ftl_scheme{
    {"s-ftl", "A page map in flash, with a cache of compressed translation pages.",
     [](FirmwareContext& context) {
       return compose_page_mapped(context, {.store = "page-cache"});
     }}};

}  // namespace
}  // namespace ssdtlm
