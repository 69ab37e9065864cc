// The activation functions in F32. After define_activation, `activate` is the one that the host chose.
#pragma once

#include "prelude.h"

typedef float real;

#include "activation_functions.h"

#define activate(x) ACTIVATION(x, ACTIVATION_A, ACTIVATION_B)
