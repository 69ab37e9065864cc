#pragma once

#include <optional>
#include <span>

#include "arm_like/graph/DeviceArray.h"

namespace arm_like::graph {

/// The bytes of a pixel in order, of which alpha is ignored. NV12 has a plane of luma, and one of U and V for every 2x2
/// pixels; NV21 has V first.
enum class PixelFormat { RGB, BGR, RGBA, BGRA, NV12, NV21 };
/// From such a name, in any letter case.
PixelFormat pixel_format_named(const std::string &name);

/// An 8-bit picture, as a camera or a decoder leaves it.
struct Frame {
    /// Rows of bytes, on the host or on the device.
    struct Plane {
        std::variant<std::span<const std::byte>, DeviceArray> bytes;
        size_t pitch = 0;  ///< From one row to the next, in bytes; zero if they have no gaps
    };

    PixelFormat format;
    int64_t width, height;
    Plane pixels;
    /// If NV12's or NV21's second plane does not follow `height` rows of the first, with the same pitch.
    std::optional<Plane> chroma;
    /// @name How those encode colour. The default is BT.601 with luma from 16 to 235; a JPEG has the full range.
    /// @{
    bool bt709 = false, full_range = false;
    /// @}
};

/// Whole pixels.
struct PixelBox {
    int64_t x, y, width, height;

    bool operator==(const PixelBox &) const = default;
};

/// How a network wants its pictures.
struct FrameOptions {
    /// Each channel of the input is (byte / 255 - mean) / deviation. An input with one channel gets the luma.
    std::array<float, 3> mean{0, 0, 0}, deviation{1, 1, 1};
    bool bgr = false;            ///< Whether blue is the first channel
    bool channels_last = false;  ///< Whether the input's axes are [batch, height, width, channels]
    /// Whether shrinking averages all the pixels, as Pillow and torchvision do. If not, it takes four, as OpenCV does.
    bool antialias = true;
    /// Whether the crop keeps its proportions, in the middle of bars whose bytes are `fill`.
    bool letterbox = false;
    uint8_t fill = 0;
};

/// Crops, resizes, converts and normalises frames, each in one launch. Nothing is compiled for a new size or crop.
/// Several threads may share one.
class FrameReader {
public:
    /// Runs in the scheduler's queue.
    explicit FrameReader(const CLScheduler &scheduler, const FrameOptions &options = {});
    FrameReader(FrameReader &&) noexcept;
    FrameReader &operator=(FrameReader &&) noexcept;
    ~FrameReader();

    /// Fills one image of a float tensor with any strides, such as Network::tensor(), from the crop or else the whole
    /// frame. It is done with host memory when it returns, but does not wait for the launch. Returns where the crop now
    /// lies in the image.
    PixelBox read(const Frame &frame, ICLTensor &input, const std::optional<PixelBox> &crop = {}, int64_t image = 0);
    /// The same into an array of one image, for Runner::run(). Later calls leave it alone for as long as the caller
    /// holds it.
    DeviceArray read(const Frame &frame, const Shape &shape, DataType type, const std::optional<PixelBox> &crop = {});

private:
    struct State;

    std::unique_ptr<State> _state;
};

}  // namespace arm_like::graph
