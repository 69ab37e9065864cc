#pragma once

#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/core/CL/CLProgramCache.h"
#include "arm_like/core/Helpers.h"
#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"
#include "arm_like/runtime/CL/CLFunctions.h"
#include "arm_like/runtime/CL/CLScheduler.h"
#include "arm_like/runtime/CL/CLSubTensor.h"
#include "arm_like/runtime/CL/CLTensor.h"
#include "arm_like/runtime/CL/CLTransfer.h"
#include "arm_like/runtime/MemoryGroup.h"
#include "arm_like/runtime/MemoryManagerOnDemand.h"
