#pragma once

#include "src/kernels/layers/MapKernel.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// The ways to run these passes, one launch each.
inline Selection select_mappings(const std::vector<Mapping> &mappings, const DeviceFacts &facts) {
    const auto make = [mappings](bool tiled) {
        return [mappings, tiled](const CLCompileContext &context) {
            auto op = std::make_unique<ClOperator>();
            for (const Mapping &mapping : mappings)
                if (tiled && TransposeKernel::suits(mapping))
                    op->add<TransposeKernel>(ClOperator::Stage::RUN, context, mapping);
                else
                    op->add<MapKernel>(ClOperator::Stage::RUN, context, mapping);
            return op;
        };
    };

    Selection selection{.allows_in_place = true};
    double bytes = 0;
    for (const Mapping &mapping : mappings) {
        selection.problem += (bytes > 0 ? "; " : "") + mapping.describe();
        selection.allows_in_place &= !mapping.only_moves();
        bytes += 2. * mapping.dst.elements() * mapping.dst.info.element_size();
    }
    // The time of a copy, at about 11 bytes for each cycle of each compute unit.
    const double us = bytes / (11. * facts.compute_units * facts.clock_mhz);
    selection.candidates.push_back({"map", us, make(false)});
    if (std::ranges::any_of(mappings, TransposeKernel::suits)) {
        selection.candidates.back().predicted_us *= 2;
        selection.candidates.push_back({"transpose", facts.has_fast_local_memory() ? us : 3 * us, make(true)});
    }
    return selection;
}

}  // namespace arm_like
