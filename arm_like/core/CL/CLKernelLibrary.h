#pragma once

#include "arm_like/runtime/CL/CLScheduler.h"
