#pragma once

#include "arm_like/core/Coordinates.h"
#include "arm_like/core/CoreTypes.h"
#include "arm_like/core/QuantizationInfo.h"
#include "arm_like/core/Strides.h"
#include "arm_like/core/TensorShape.h"
#include "arm_like/function_info/ActivationLayerInfo.h"
#include "arm_like/function_info/ConvolutionInfo.h"
#include "arm_like/function_info/FullyConnectedLayerInfo.h"
#include "arm_like/function_info/GEMMInfo.h"
#include "arm_like/function_info/LayerInfo.h"
#include "arm_like/function_info/MatMulInfo.h"
#include "arm_like/function_info/PoolingInfo.h"
