#pragma once

#include "arm_like/runtime/CL/CLTuner.h"
