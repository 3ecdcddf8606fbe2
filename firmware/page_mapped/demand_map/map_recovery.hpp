#pragma once

// The steps in which a demand-paged map comes back after a power cut: the spare areas say where
// each unit is, and the translation pages that say otherwise are written again.

#include <map>
#include <vector>

#include "firmware/page_mapped/demand_map/saved_directory.hpp"
#include "firmware/page_mapped/demand_map/translation_pages.hpp"
#include "firmware/recovery/recovery_scan.hpp"

namespace ssdtlm {

/// The contents of translation pages, by their numbers.
using MapImages = std::map<std::uint32_t, TranslationImage>;

/// Reads the newest version of each translation page that the scan has found.
MapImages read_map_images(Task& task, RecoveryScan& scan, const FirmwareContext& context,
                          MapShape shape);

/// A block with the erase count that the record has is still as it was.
void vouch_for_unchanged_blocks(RecoveryScan& scan, const SavedDirectory::Record& record);

/// Adds the entries that lead into blocks which were not scanned. Where the scan has met the unit
/// too, in a version from before the record, only the spare areas can tell which is the newer.
void believe_entries(Task& task, RecoveryScan& scan, const SavedDirectory::Record& record,
                     const MapImages& images, const Geometry& geometry, MapShape shape);

/// The translation pages that disagree with the scan, with their right contents.
std::vector<TranslationPages::Staged> corrected_pages(Task& task, const RecoveryScan& scan,
                                                      const MapImages& images,
                                                      const Geometry& geometry, MapShape shape,
                                                      const SlotNumbers& numbers);

}  // namespace ssdtlm
