// Convolution as a client of the tile core (tile/kernel.h). Its inputs are pixels, and its parts are:
//
//   addressing  where inputs come from: a halo, gather, table or matrix   addressing.h, halo.h
//   loaders     what brings them and the weights into local memory        loader*.h, weights.h
//   results     where sums go                                             tiled_results.h, epilogue.h
//
// TiledLayout works out the constants.
#pragma parameter token LOADER  // loader.h, loader_planar.h or loader_spans.h

#include "conv/addressing.h"
#include "conv/epilogue.h"

#define EARLY_ARGUMENTS (WEIGHTS == WEIGHTS_RAW ? 0 : 1 << 1)  // The packed weights, with what is kept behind them

// The tile core builds on those.
#include "conv/halo.h"
#include LOADER

#include "tile/kernel.h"

// These need the schedule's types.
#include "conv/tiled_results.h"
#include "conv/weights.h"
#if TENSOR_MAPS
#include "conv/loader_boxes.h"
#endif
