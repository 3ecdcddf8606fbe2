// DFTL (Kim, Gupta and Urgaonkar, JCST 2013): the page map lives in flash, and the entries in use
// are cached. The scheme is put together from parts in firmware/page_mapped/demand_map/:
//
//   demand_map.cpp          looks an LPN up, and counts the hit or miss
//   caches/entry_cache.cpp  the cached mapping table (CMT)
//   scheduling/serial.cpp   serves a miss, as the paper's Algorithm 1: evict, write back, load
//   pager.cpp               carries out each of those loads and write-backs
//   translation_pages.cpp   the translation pages in flash, and their directory (GTD)

#include "firmware/page_mapped/map_design.hpp"

namespace ssdtlm {
namespace {

const Registration<FtlFactory> dftl_scheme{
    {"dftl", "A page map in flash, with a cache of single entries.", [](FirmwareContext& context) {
       return compose_page_mapped(context, {.store = "entry-cache"});
     }}};

}  // namespace
}  // namespace ssdtlm
