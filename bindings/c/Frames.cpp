// The frames of arm_like/c_api.h, on FrameReader.
#include "arm_like/graph/FrameReader.h"
#include "bindings/c/Calls.h"

using namespace arm_like;
using namespace arm_like::c;
using namespace arm_like::graph;

struct arm_like_frame_reader {
    Frame::Plane plane(const arm_like_plane &rows) const {
        if (bool(rows.data) == bool(rows.buffer)) throw Error("a plane needs either data or a buffer");
        if (rows.data) return {std::span(static_cast<const std::byte *>(rows.data), rows.bytes), rows.pitch};
        return {
            DeviceArray{{int64_t(rows.bytes)}, DataType::U8, std::make_shared<cl::Buffer>(rows.buffer, true), 0, queue},
            rows.pitch};
    }

    cl::CommandQueue queue;
    FrameReader reader;
};

arm_like_status arm_like_frame_reader_create(arm_like_device *device, const arm_like_frame_options *options,
                                             arm_like_frame_reader **reader) {
    return guarded([&] {
        *given(reader, "reader") = nullptr;
        CLScheduler &scheduler = given(device, "device")->scheduler;
        const arm_like_frame_options o = options ? *options : arm_like_frame_options{};
        FrameOptions chosen{std::to_array(o.mean), std::to_array(o.deviation), o.bgr != 0, o.channels_last != 0,
                            !o.no_antialias,       o.letterbox != 0,           o.fill};
        std::ranges::replace(chosen.deviation, 0.F, 1.F);
        *reader = new arm_like_frame_reader{scheduler.queue(), FrameReader(scheduler, chosen)};
    });
}

arm_like_status arm_like_frame_reader_read(arm_like_frame_reader *reader, const arm_like_frame *frame,
                                           arm_like_tensor *input) {
    return guarded([&] {
        const arm_like_frame &f = *given(frame, "frame");
        Frame picture{PixelFormat(f.format), f.width,          f.height, given(reader, "reader")->plane(f.pixels), {},
                      f.bt709 != 0,          f.full_range != 0};
        if (f.chroma.data || f.chroma.buffer) picture.chroma = reader->plane(f.chroma);
        const PixelBox crop{f.crop[0], f.crop[1], f.crop[2], f.crop[3]};
        const Shape shape = shape_of_tensor(*given(input, "input"));
        const DeviceArray array = reader->reader.read(picture, shape, type_from_onnx(input->type),
                                                      crop == PixelBox{} ? std::nullopt : std::optional(crop));
        input->data = nullptr, input->buffer = (*array.buffer)(), input->offset = 0;
    });
}

void arm_like_frame_reader_release(arm_like_frame_reader *reader) { delete reader; }
