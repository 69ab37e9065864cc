#pragma once

#include "arm_like/function_info/LSTMParams.h"
