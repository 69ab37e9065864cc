#pragma once

#include "arm_like/runtime/CL/functions/CLPooling3dLayer.h"
#include "arm_like/runtime/CL/functions/CLPoolingLayer.h"
