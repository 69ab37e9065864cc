// Passing registers between the work-items of a sub-group, which needs no local memory and no barrier.
//
// The work-group has one dimension. As in dot.h, the compiler's own macros choose among the extensions.
#pragma once

#pragma parameter bool SUB_GROUPS  // Whether extensions may be used

#include "prelude.h"

#if SUB_GROUPS && defined(cl_intel_subgroups)
#define SHUFFLE_XOR intel_sub_group_shuffle_xor
#elif SUB_GROUPS && defined(cl_khr_subgroup_shuffle)
#define SHUFFLE_XOR sub_group_shuffle_xor
#if !defined(cl_khr_subgroups) && !defined(__opencl_c_subgroups)  // Mesa declares these only for OpenCL C 3.0
uint __attribute__((overloadable)) get_sub_group_id(void);
uint __attribute__((overloadable)) get_sub_group_local_id(void);
uint __attribute__((overloadable)) get_max_sub_group_size(void);
#endif
#endif

// Numbers a work-group's items one sub-group after another. OpenCL does not promise that of get_local_id.
// Mesa keeps to it, and its CPU driver crashes on get_sub_group_id in a kernel without a barrier.
INLINE uint item_in_group(void) {
#if defined(SHUFFLE_XOR) && FORCED_INLINING
    return get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
#else
    return get_local_id(0);
#endif
}

// Whether two work-items whose numbers differ in the bit `distance` always share a sub-group, in a work-group of
// `size`.
INLINE bool can_shuffle(uint distance, uint size) {
#ifdef SHUFFLE_XOR
    return get_max_sub_group_size() % (2 * distance) == 0;
#elif PTX || (SUB_GROUPS && defined(__AMDGCN__))
    return distance < 32 && size % 32 == 0;
#else
    return false;
#endif
}

// The other one's value. All the work-items of the group call it.
INLINE uint shuffle_xor(uint value, uint distance) {
#ifdef SHUFFLE_XOR
    value = SHUFFLE_XOR(value, distance);
#elif PTX
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(distance));
#elif SUB_GROUPS && defined(__AMDGCN__)
    value = __builtin_amdgcn_ds_bpermute((item_in_group() ^ distance) * 4, value);
#endif
    return value;
}
