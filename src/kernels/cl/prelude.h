// What every kernel assumes. KernelSpec.h explains `#pragma parameter`.
#pragma once

#pragma parameter int PTX                     // The compute capability that inline PTX may use, or 0
#pragma parameter bool NATIVE_HALF            // Whether the device has cl_khr_fp16
#pragma parameter bool INT64                  // Whether it has 64-bit integers
#pragma parameter bool MOBILE                 // Whether it is a mobile GPU
#pragma parameter bool FORCED_INLINING        // See INLINE
#pragma parameter int FIXED_ITEM_GROUP        // See ANY_WORK_GROUP
#pragma parameter bool HAS_SIMD16_XMX         // See MANY_REGISTERS
#pragma parameter optional int MAX_REGISTERS  // For each work-item. NVIDIA's assembler is held to it

#pragma parameter optional int RUN_TIME_SIZES  // How many there are; see SizeParameter.h

#if NATIVE_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// Helpers take constant counts and private arrays, which cost nothing only once they are inlined and unrolled.
//
// Mesa keeps fewer of them in memory if it inlines by itself, and 25.0 otherwise miscompiles most kernels. It still has
// three faults that all kernels keep clear of:
// - It cannot call a helper that takes an image, nor 25.0 a large one that has a barrier. Those are ALWAYS_INLINE.
// - 25.0 loses a struct that is assigned to an element of a private array. Assign its members, or use a vector type.
// - 25.0 ends the process on a `do` loop with a pragma at the start of another loop.
// And it keeps these in memory, which utils/check_compilers.py shows:
// - A struct with gaps between its members, a union, and an array that has an initialiser.
// - A struct whose address goes to an ALWAYS_INLINE helper, and the arrays that such a helper declares.
// - The arrays that a loop of more than about 800 operations indexes. It ignores UNROLL, so use UNROLLED for those.
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#if FORCED_INLINING
#define INLINE ALWAYS_INLINE
#else
#define INLINE static inline
#endif
// For a helper that an optimiser would find too large to inline by itself, even where the others are left to it.
#ifdef __OPTIMIZE__
#define LARGE_INLINE ALWAYS_INLINE
#else
#define LARGE_INLINE INLINE
#endif
// For a struct that would have gaps, where that matters. Elsewhere its members keep their alignment.
#if FORCED_INLINING
#define UNPADDED
#else
#define UNPADDED __attribute__((packed))
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define WORK_GROUP(size) __attribute__((reqd_work_group_size(size, 1, 1)))
// For a kernel that needs them. Intel's compiler would give a Data Center Max 32 lanes, each with half as many.
#if HAS_SIMD16_XMX
#define MANY_REGISTERS __attribute__((intel_reqd_sub_group_size(16)))
#else
#define MANY_REGISTERS
#endif
// For a kernel of one dimension that runs in work-groups of any size, and needs many registers; see fixed_item_group.
#if FIXED_ITEM_GROUP
#define ANY_WORK_GROUP WORK_GROUP(FIXED_ITEM_GROUP)
#else
#define ANY_WORK_GROUP MANY_REGISTERS
#endif

// For constant expressions.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define ROUND_UP(a, b) (CEIL_DIV(a, b) * (b))

// These expand their arguments first.
#define PASTE_AS_IS(a, b) a##b
#define PASTE(a, b) PASTE_AS_IS(a, b)
#define QUOTE_AS_IS(a) #a
#define QUOTE(a) QUOTE_AS_IS(a)

// Whether an integer parameter is read at run time, and so is a longer text than any such number. It is a constant.
#define VARIES(parameter) (sizeof(QUOTE(parameter)) > sizeof("-2147483648"))

// The vector type of `count` scalars, which is the scalar for one.
#define VECTOR_OF(scalar, count) PASTE(scalar, PASTE(WIDTH_, count))
#define WIDTH_1
#define WIDTH_2 2
#define WIDTH_4 4
#define WIDTH_8 8
#define WIDTH_16 16
// Assigns the scalars of such a vector to an array.
#define SPREAD(count, array, vector) PASTE(SPREAD_, count)(array, 0, (vector))
#define SPREAD_1(to, i, v) to[i] = v
#define SPREAD_2(to, i, v) to[i] = v.x, to[i + 1] = v.y
#define SPREAD_4(to, i, v) SPREAD_2(to, i, v.lo), SPREAD_2(to, i + 2, v.hi)
#define SPREAD_8(to, i, v) SPREAD_4(to, i, v.lo), SPREAD_4(to, i + 4, v.hi)
#define SPREAD_16(to, i, v) SPREAD_8(to, i, v.lo), SPREAD_8(to, i + 8, v.hi)

// item(0), item(1) and so on, for a `count` that is a plain number.
#define LIST(count, item) PASTE(LIST_, count)(item)
#define LIST_1(item) item(0)
#define LIST_2(item) LIST_1(item), item(1)
#define LIST_3(item) LIST_2(item), item(2)
#define LIST_4(item) LIST_3(item), item(3)
#define LIST_5(item) LIST_4(item), item(4)
#define LIST_6(item) LIST_5(item), item(5)
#define LIST_7(item) LIST_6(item), item(6)
#define LIST_8(item) LIST_7(item), item(7)
#define LIST_9(item) LIST_8(item), item(8)
#define LIST_10(item) LIST_9(item), item(9)
#define LIST_11(item) LIST_10(item), item(10)
#define LIST_12(item) LIST_11(item), item(11)
#define LIST_13(item) LIST_12(item), item(12)
#define LIST_14(item) LIST_13(item), item(13)
#define LIST_15(item) LIST_14(item), item(14)
#define LIST_16(item) LIST_15(item), item(15)

// The statements call(0), call(1) and so on, for any constant `count`. The preprocessor unrolls the first 16. Calls
// that are left out get a zero, since NVIDIA's compiler warns of an index beyond an array even in dead code.
#define UNROLLED_1(count, call, i) \
    if ((i) < (count)) call(((i) < (count) ? (i) : 0))
#define UNROLLED_4(count, call, i)  \
    UNROLLED_1(count, call, i);     \
    UNROLLED_1(count, call, i + 1); \
    UNROLLED_1(count, call, i + 2); \
    UNROLLED_1(count, call, i + 3)
#define UNROLLED(count, call)                                                                                    \
    do {                                                                                                         \
        UNROLLED_4(count, call, 0);                                                                              \
        UNROLLED_4(count, call, 4);                                                                              \
        UNROLLED_4(count, call, 8);                                                                              \
        UNROLLED_4(count, call, 12);                                                                             \
        if ((count) > 16) UNROLL for (int repetition = 16; repetition < (count); ++repetition) call(repetition); \
    } while (false)

// OpenCL C 1.2 has none of its own. The compiler's error shows `claim`.
#define STATIC_ASSERT(condition, claim) typedef char claim[(condition) ? 1 : -1]

// What the host passes as a cl_long or cl_ulong. A small tensor may lie far into a large buffer, so these are as wide
// as the device allows, whatever offset_t is.
#if INT64
typedef long long_t;
typedef ulong ulong_t;
#else
typedef int long_t;
typedef uint ulong_t;
// The Raspberry Pi's driver would end the process on meeting one. This way the build fails, and says why.
#define long this_layer_needs_64_bit_integers_which_the_device_lacks
#define ulong long
#endif

// The two parameters of a TensorArgument. A kernel starts with `name += name##_offset`.
#define TENSOR(type, name) global type *name, ulong_t name##_offset
// The same for one that shares no element with another, so that the compiler may move loads ahead of stores.
#define UNALIASED_TENSOR(type, name) global type *restrict name, ulong_t name##_offset

// Each buffer argument makes a launch slower. So TensorArgument::beside passes null for a source that lies in the same
// buffer as `other`, and this finds it again.
#define OR_SHARED(type, name, other) (name ? name : (global const type *)other)

// Whether 0 <= i < size.
INLINE bool within(int i, int size) { return (uint)i < (uint)size; }

// 2^x and 1 / x. NVIDIA's special-function unit takes one instruction for each, and is good to two units in the last
// place. It flushes denormals to zero.
#if PTX
INLINE float two_to_the(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE float reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#else
#define two_to_the exp2
#define reciprocal(x) (1 / (x))
#endif

// The larger of two numbers, or NaN if either is one.
INLINE float max_or_nan(float a, float b) {
#if PTX >= 80
    float larger;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
    return larger;
#else
    return a > b || a != a ? a : b;
#endif
}
