/// @file
/// The C interface: ONNX models on OpenCL devices. It is C99, and its library is arm_like_c.
///
/// Every call that can fail returns a status. Text is UTF-8, and any handle may be used from several threads at once.
#ifndef ARM_LIKE_C_API_H
#define ARM_LIKE_C_API_H

// NOLINTBEGIN(modernize-use-using)
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// @cond
// OpenCL's cl_mem and cl_command_queue point to these, so its headers are not needed here.
struct _cl_mem;            // NOLINT(bugprone-reserved-identifier)
struct _cl_command_queue;  // NOLINT(bugprone-reserved-identifier)
/// @endcond

/// How a call ended.
typedef enum arm_like_status { ARM_LIKE_OK = 0, ARM_LIKE_FAILED = 1, ARM_LIKE_OUT_OF_HOST_MEMORY = 2 } arm_like_status;

/// The types of elements, numbered as in ONNX.
typedef enum arm_like_type {
    ARM_LIKE_UNKNOWN = 0,
    ARM_LIKE_F32 = 1,
    ARM_LIKE_U8 = 2,
    ARM_LIKE_S8 = 3,
    ARM_LIKE_U16 = 4,
    ARM_LIKE_S16 = 5,
    ARM_LIKE_S32 = 6,
    ARM_LIKE_S64 = 7,
    ARM_LIKE_BOOL = 9,
    ARM_LIKE_F16 = 10,
    ARM_LIKE_F64 = 11,
    ARM_LIKE_U32 = 12,
    ARM_LIKE_U64 = 13,
    ARM_LIKE_BF16 = 16
} arm_like_type;

/// The most axes that an arm_like_tensor describes.
#define ARM_LIKE_MAX_RANK 8

/// An input or an output, with its elements in reading order. They lie in `data` or in `buffer`; the other is null.
typedef struct arm_like_tensor {
    const char *name;
    arm_like_type type;
    int rank;                          ///< -1 where a model leaves it open
    int64_t shape[ARM_LIKE_MAX_RANK];  ///< -1 where a model leaves a size open
    void *data;                        ///< Host memory. That of an input is only read
    size_t bytes;                      ///< How many `data` has
    struct _cl_mem *buffer;            ///< A cl_mem of the device's context
    size_t offset;                     ///< In bytes into `buffer`, and a multiple of 16
} arm_like_tensor;

/// The sizes that one of a model's symbolic dimensions may take. A `step` of zero stands for one.
typedef struct arm_like_range {
    const char *name;  ///< That of the dimension; or such as "image[2]" if it has none
    int64_t least, most, step;
} arm_like_range;

/// An input of a streaming model, which is zeros at first and then what the last run gave as this output.
typedef struct arm_like_state {
    const char *input, *output;
} arm_like_state;

/// How a model is computed. All zeros are the defaults.
typedef struct arm_like_options {
    const char *type;         ///< "f32", "tf32", "f16" or "bf16"; null for the model's own
    const char *tuning_file;  ///< Tuning results to use, or null
    int tune;                 ///< Whether to tune the layers that have no result, and add them to the file
    /// None, or one for each symbolic dimension. Loading then compiles for all those sizes, and no others are taken
    const arm_like_range *ranges;
    size_t range_count;
    const arm_like_state *states;  ///< They stay on the device, and a run need not be given them
    size_t state_count;
} arm_like_options;

/// The bytes of a pixel in order. NV12 has a plane of luma, and one of U and V for every 2x2 pixels; NV21 has V first.
typedef enum arm_like_pixel_format {
    ARM_LIKE_RGB,
    ARM_LIKE_BGR,
    ARM_LIKE_RGBA,
    ARM_LIKE_BGRA,
    ARM_LIKE_NV12,
    ARM_LIKE_NV21
} arm_like_pixel_format;

/// Rows of bytes. They lie in `data` or in `buffer`; the other is null.
typedef struct arm_like_plane {
    const void *data;
    struct _cl_mem *buffer;
    size_t bytes;  ///< How many either has
    size_t pitch;  ///< From one row to the next; zero if they have no gaps
} arm_like_plane;

/// An 8-bit picture, and the part of it that is wanted.
typedef struct arm_like_frame {
    arm_like_pixel_format format;
    int64_t width, height;
    arm_like_plane pixels;
    arm_like_plane chroma;  ///< All zeros if NV12's or NV21's second plane follows the first, with the same pitch
    int bt709, full_range;  ///< How those encode colour. The default is BT.601 with luma from 16 to 235
    int64_t crop[4];        ///< x, y, width and height; all zeros for the whole frame
} arm_like_frame;

/// How a model wants its pictures. All zeros give RGB from 0 to 1, with the axes [1, channels, height, width].
typedef struct arm_like_frame_options {
    float mean[3],
        deviation[3];  ///< Each channel is (byte / 255 - mean) / deviation. A deviation of zero stands for one
    int bgr, channels_last;
    int no_antialias;  ///< Whether shrinking takes only four pixels, as OpenCV does, and not all, as Pillow does
    int letterbox;     ///< Whether the crop keeps its proportions, in the middle of bars whose bytes are `fill`
    uint8_t fill;
} arm_like_frame_options;

/// Turns frames into inputs on one device.
typedef struct arm_like_frame_reader arm_like_frame_reader;
/// An OpenCL device with one in-order queue. Its models share the memory of their intermediate tensors.
typedef struct arm_like_device arm_like_device;
/// An ONNX model on one device.
typedef struct arm_like_model arm_like_model;

/// Such as "0.1.0".
const char *arm_like_version(void);
/// The cause of this thread's last failure. It is valid until the next.
const char *arm_like_error_message(void);
/// Where compiled kernels are kept from one process to the next. An Android app has no default for it.
arm_like_status arm_like_set_cache_folder(const char *folder);

/// How many OpenCL devices there are.
arm_like_status arm_like_device_count(size_t *count);
/// The name of the device with this index. It is valid until this thread's next such call.
arm_like_status arm_like_device_name(size_t index, const char **name);
/// Opens the device with this index in decimal, or with this text in its name. Null stands for the best one.
arm_like_status arm_like_device_open(const char *index_or_name, arm_like_device **device);
/// Uses the caller's in-order cl_command_queue, and so its context and device.
arm_like_status arm_like_device_from_queue(struct _cl_command_queue *queue, arm_like_device **device);
/// The cl_command_queue in which its models run. The device holds the reference.
arm_like_status arm_like_device_queue(arm_like_device *device, struct _cl_command_queue **queue);
/// Waits for everything in the queue.
arm_like_status arm_like_device_wait(arm_like_device *device);
/// Its models stay usable. Null is allowed.
void arm_like_device_release(arm_like_device *device);

/// Reads a model, whose files must not be overwritten while it lives. `options` may be null.
arm_like_status arm_like_model_from_file(arm_like_device *device, const char *path, const arm_like_options *options,
                                         arm_like_model **model);
/// The same for the contents of such a file, which are copied.
arm_like_status arm_like_model_from_memory(arm_like_device *device, const void *contents, size_t bytes,
                                           const arm_like_options *options, arm_like_model **model);
/// The names, types and shapes that the model declares for its inputs. The list is the model's.
arm_like_status arm_like_model_inputs(const arm_like_model *model, const arm_like_tensor **inputs, size_t *count);
/// The same for its outputs.
arm_like_status arm_like_model_outputs(const arm_like_model *model, const arm_like_tensor **outputs, size_t *count);
/// Compiles for inputs of these shapes, and sets the type, rank, shape and bytes of each named output.
/// Only inputs that decide shapes need their memory here.
arm_like_status arm_like_model_prepare(arm_like_model *model, const arm_like_tensor *inputs, size_t input_count,
                                       arm_like_tensor *outputs, size_t output_count);
/// Runs the model, after preparing it if the shapes are new, and sets the type, rank and shape of each named output.
/// It is done with all host memory when it returns. It waits for the device only if an output goes to the host.
arm_like_status arm_like_model_run(arm_like_model *model, const arm_like_tensor *inputs, size_t input_count,
                                   arm_like_tensor *outputs, size_t output_count);
/// Starts a new stream: its states are zeros again.
arm_like_status arm_like_model_reset_state(arm_like_model *model);
/// Waits for its runs to end. Null is allowed.
void arm_like_model_release(arm_like_model *model);

/// `options` may be null.
arm_like_status arm_like_frame_reader_create(arm_like_device *device, const arm_like_frame_options *options,
                                             arm_like_frame_reader **reader);
/// Crops, resizes, converts and normalises a frame in one launch, to the float type and the shape of `input`. It sets
/// the tensor's buffer to one of the reader's, which the next call overwrites. It is done with host memory when it
/// returns.
arm_like_status arm_like_frame_reader_read(arm_like_frame_reader *reader, const arm_like_frame *frame,
                                           arm_like_tensor *input);
/// Waits for its launches to end. Null is allowed.
void arm_like_frame_reader_release(arm_like_frame_reader *reader);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using)

#endif
