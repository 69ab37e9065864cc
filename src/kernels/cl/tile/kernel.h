// The kernel of the tile core. matmul/tiled.cl is its simplest client. In this order, a client:
//
//   1. Defines DEPTH and FILTERS, the terms and the columns of one product; COLUMNS, the jobs of one tile; a struct
//      Launch with `first_tile`, `tiles` and `partials`; and LAUNCH_PARAMETERS and LAUNCH, which are the parameters of
//      the kernel multiply_tiles and the Launch that they make. EARLY_ARGUMENTS has a bit for each of those that holds
//      weights, biases or tensor maps (see ptx/megakernel.h), or is 0 if a job needs anything else to begin.
//   2. Includes tile/atom.h, and defines the functions that stage.h asks of it.
//   3. Defines a struct Loader, which is what a work-item keeps while it loads a job's steps.
//   4. Includes this file, and defines the functions that it, results.h and ring_loaders.h ask of it.
#pragma once

#pragma parameter token SCHEDULE   // The header that says who loads and who multiplies, and when
#pragma parameter int LOCAL_BYTES  // What the host counted
#pragma parameter int REGISTERS    // What it expects a work-item to need, with a margin

#include "ptx/megakernel.h"
#include "tile/atom.h"

// From the client, for each of LOADERS work-items. aim_loader readies it for a job. With ASYNC_COPIES, start_loading
// starts copies into the stage. Without, it only reads into the Loader, since the stage may still be in use, and
// finish_loading writes the stage.
INLINE void aim_loader(Loader *loader, const Launch *launch, uint id, Job job);
INLINE void start_loading(Loader *loader, const Launch *launch, uint id, int step, local uint4 *inputs);
INLINE void finish_loading(const Loader *loader, uint id, local uint4 *inputs, local uint4 *weights);
// The weights, unless finish_loading writes them. The stage is free by now.
INLINE void load_weights(const Launch *launch, uint id, Job job, int step, local uint4 *weights);

#include SCHEDULE
