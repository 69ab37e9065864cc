// Convolution as a matrix product over tiles in local memory, put together from four parts:
//
//   addressing  where inputs come from: a halo, gather, table or matrix   addressing.h, halo.h
//   main loop   what multiplies them: fma, mma.sync or wgmma              loop_*.h, stage.h
//   schedule    who loads and who multiplies, and when                    schedule_*.h, ring*.h, loader*.h, weights.h
//   epilogue    bias, split reductions, activation and stores             results.h, partials.h, crew.h, epilogue.h
//
// TiledLayout works out the constants.
#define LOOP_FMA 0
#define LOOP_MMA 1
#define LOOP_WGMMA 2

// What several alternatives need comes before them, so that the driver gets it once.
#include "conv/stage.h"
#include "ptx/mbarrier.h"
#if LOOP != LOOP_FMA
#include "conv/loop_tensor.h"
#if LOOP == LOOP_WGMMA
#include "conv/loop_wgmma.h"
#else
#include "conv/loop_mma.h"
#endif
#else
#include "conv/loop_fma.h"
#endif

#if PIXEL_RUN > 1
#include "conv/loader_planar.h"
#else
#include "conv/loader.h"
#endif

#include "conv/results.h"
#include "conv/weights.h"
#if SPECIALISED
#include "conv/schedule_specialised.h"
#else
#include "conv/schedule_lockstep.h"
#endif
