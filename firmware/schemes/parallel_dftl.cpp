// Parallel-DFTL (Xie, Chen and Roth, ACM TOS 2018): DFTL, with the write-backs, loads and data
// accesses of many commands in separate queues, so that each kind uses all dies.

#include "firmware/page_mapped/map_design.hpp"

namespace ssdtlm {
namespace {

const Registration<FtlFactory> parallel_dftl_scheme{
    {"parallel-dftl", "DFTL, translating in parallel.", [](FirmwareContext& context) {
       return compose_page_mapped(context, {.store = "entry-cache",
                                            .scheduling = "multi-queue",
                                            .replacement = "limited-parallel-lru"});
     }}};

}  // namespace
}  // namespace ssdtlm
