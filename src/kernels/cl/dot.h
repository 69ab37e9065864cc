// Dot products of four 8-bit integers that share a word.
//
// A driver may list an extension that its compiler offers only to later versions of OpenCL C, so the compiler's own
// macros choose among them. Where there is none, some compilers still find their instruction in the plain code.
#pragma once

#pragma parameter bool DOT_PRODUCTS  // Whether extensions may be used

#include "prelude.h"

#if DOT_PRODUCTS && defined(cl_qcom_dot_product8)
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
#define QUALCOMM_DOT
#elif DOT_PRODUCTS && defined(cl_arm_integer_dot_product_accumulate_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#define ARM_DOT(a, b, sum) arm_dot_acc(a, b, sum)
#elif DOT_PRODUCTS && defined(cl_khr_integer_dot_product)
#define KHRONOS_DOT
#ifndef __opencl_c_integer_dot_product_input_4x8bit_packed  // Intel declares these only for OpenCL C 3.0
int __attribute__((overloadable)) dot_4x8packed_ss_int(uint a, uint b);
int __attribute__((overloadable)) dot_4x8packed_su_int(uint a, uint b);
uint __attribute__((overloadable)) dot_4x8packed_uu_uint(uint a, uint b);
#endif
#elif DOT_PRODUCTS && defined(cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define ARM_DOT(a, b, sum) (arm_dot(a, b) + (sum))
#endif

INLINE int4 bytes_of(uint word, bool is_signed) {
    return is_signed ? convert_int4(as_char4(word)) : convert_int4(as_uchar4(word));
}

// Adds the products of the bytes of `a` and `b` to `sum`, modulo 2^32. Whether each is signed is a constant. A Mali's
// instruction takes only two of one kind, and an Adreno's needs one that is unsigned.
INLINE int dot4(uint a, bool a_signed, uint b, bool b_signed, int sum) {
    // Of two kinds, the signed one comes first.
    const uint first = a_signed ? a : b, second = a_signed ? b : a;
    const bool both_signed = a_signed && b_signed, one_signed = a_signed != b_signed;
#if PTX
    if (both_signed)
        asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(first), "r"(second));
    else if (one_signed)
        asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(first), "r"(second));
    else
        asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(first), "r"(second));
    return sum;
#elif defined(KHRONOS_DOT)
    return (uint)sum + (both_signed  ? (uint)dot_4x8packed_ss_int(first, second)
                        : one_signed ? (uint)dot_4x8packed_su_int(first, second)
                                     : dot_4x8packed_uu_uint(first, second));
#else
#if defined(QUALCOMM_DOT)
    if (!both_signed) return one_signed ? qcom_dot8_acc(first, second, sum) : qcom_udot8_acc(first, second, sum);
#elif defined(ARM_DOT)
    if (both_signed) return ARM_DOT(as_char4(first), as_char4(second), sum);
    if (!one_signed) return ARM_DOT(as_uchar4(first), as_uchar4(second), (uint)sum);
#endif
    const int4 products = bytes_of(first, both_signed || one_signed) * bytes_of(second, both_signed);
    return (uint)sum + products.x + products.y + products.z + products.w;
#endif
}
