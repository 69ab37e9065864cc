#pragma once

#include "arm_like/core/TensorInfo.h"
