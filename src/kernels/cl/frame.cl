// From the bytes of a camera's frame to a network's input: crops, resizes, converts to RGB and normalises. A work-item
// makes one pixel. All sizes are arguments, since crops change from frame to frame.
//
// The filter is a triangle around the output's centre, as in Pillow. One that reaches a pixel to each side interpolates
// linearly, and one that reaches as far as outputs lie apart also keeps fine patterns from aliasing.
#pragma parameter int PIXEL_BYTES  // 1 for a plane of luma, with one of chroma pairs at half its size; else 3 or 4
#pragma parameter bool SWAPPED     // Whether blue comes before red, or V before U

#include "element.h"

typedef struct {
    global const uchar *pixels, *chroma;
    float4 yuv;   // What V adds to red, U and V take from green, and U adds to blue
    float2 luma;  // Black, and the scale that makes white 255
    int2 pitches;
} Frame;

INLINE float3 colour_at(const Frame *frame, int x, int y) {
    global const uchar *pixel = frame->pixels + (offset_t)y * frame->pitches.x + x * PIXEL_BYTES;
#if PIXEL_BYTES > 1
    return (float3)(pixel[SWAPPED ? 2 : 0], pixel[1], pixel[SWAPPED ? 0 : 2]);
#else
    global const uchar *pair = frame->chroma + (offset_t)(y >> 1) * frame->pitches.y + (x & ~1);
    const float u = pair[SWAPPED] - 128, v = pair[!SWAPPED] - 128, grey = (*pixel - frame->luma.x) * frame->luma.y;
    const float4 yuv = frame->yuv;
    return clamp(grey + (float3)(yuv.x * v, -yuv.y * u - yuv.z * v, yuv.w * u), 0.f, 255.f);
#endif
}

// `crop` and `place` are boxes of the frame and of dst, as corner and size. `sizes` are dst's width, height and
// channels, and whether to antialias; `steps` are its strides along the first three. `mix` has a row for each of its
// channels: the shares of red, green and blue, and a constant.
kernel void read_frame(TENSOR(element, dst), TENSOR(const uchar, pixels), TENSOR(const uchar, chroma), int2 pitches,
                       int4 crop, int4 place, int4 sizes, int4 steps, float16 mix, float4 yuv, float2 luma) {
    const int2 out = (int2)((uint)get_global_id(0) % sizes.x, (uint)get_global_id(0) / sizes.x), at = out - place.xy;
    if (out.y >= sizes.y) return;
    float3 colour = mix.scde;
    if (within(at.x, place.z) & within(at.y, place.w)) {
        const Frame frame = {pixels + pixels_offset, chroma + chroma_offset, yuv, luma, pitches};
        const float2 scale = convert_float2(crop.zw) / convert_float2(place.zw);
        const float2 centre = (convert_float2(at) + .5f) * scale - .5f, reach = sizes.w ? fmax(scale, 1.f) : (float2)1;
        const float2 slope = 1 / reach;
        const int2 first = max(convert_int2(floor(centre - reach)) + 1, 0),
                   end = min(convert_int2(ceil(centre + reach)), crop.zw);
        float4 total = 0;  // The last is that of the weights
        for (int y = first.y; y < end.y; ++y) {
            float4 row = 0;
            for (int x = first.x; x < end.x; ++x)
                row += (1 - fabs(x - centre.x) * slope.x) * (float4)(colour_at(&frame, crop.x + x, crop.y + y), 1);
            total += (1 - fabs(y - centre.y) * slope.y) * row;
        }
        colour = total.xyz / total.w;
    }
    dst += dst_offset + (offset_t)out.x * steps.x + (offset_t)out.y * steps.y;
    dst[0] = to_element(dot(colour, mix.s012) + mix.s3);
    if (sizes.z == 1) return;
    dst[steps.z] = to_element(dot(colour, mix.s456) + mix.s7);
    dst[2 * (offset_t)steps.z] = to_element(dot(colour, mix.s89a) + mix.sb);
}
