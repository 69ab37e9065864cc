// Drives the C interface on the model that test_c.py writes: y = x + x, in floats of shape [n, 2].
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arm_like/c_api.h"

static void expect(int holds, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\n", line, arm_like_error_message());
    exit(1);
}

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == ARM_LIKE_OK)
#define REFUSED(call, cause) EXPECT((call) == ARM_LIKE_FAILED && strstr(arm_like_error_message(), cause))

static float values[4] = {1, 2, 3, 4};
static const float doubled[4] = {2, 4, 6, 8};

static arm_like_tensor host_input(void) {
    return (arm_like_tensor){"x", ARM_LIKE_F32, 2, {2, 2}, .data = values, .bytes = sizeof values};
}

static void test_shapes(arm_like_model *model) {
    const arm_like_tensor *declared;
    size_t count;
    OK(arm_like_model_inputs(model, &declared, &count));
    EXPECT(count == 1 && !strcmp(declared->name, "x") && declared->type == ARM_LIKE_F32);
    EXPECT(declared->rank == 2 && declared->shape[0] == -1 && declared->shape[1] == 2);
    OK(arm_like_model_outputs(model, &declared, &count));
    EXPECT(count == 1 && !strcmp(declared->name, "y") && declared->rank == -1);

    arm_like_tensor x = {"x", ARM_LIKE_F32, 2, .shape = {3, 2}}, y = {.name = "y"};
    OK(arm_like_model_prepare(model, &x, 1, &y, 1));
    EXPECT(y.type == ARM_LIKE_F32 && y.rank == 2 && y.shape[0] == 3 && y.bytes == 24);
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "x has no memory");
}

static void test_host_memory(arm_like_model *model) {
    float got[4];
    arm_like_tensor x = host_input(), y = {.name = "y", .data = got, .bytes = sizeof got};
    OK(arm_like_model_run(model, &x, 1, &y, 1));
    EXPECT(!memcmp(got, doubled, sizeof got) && y.shape[0] == 2);

    REFUSED(arm_like_model_run(NULL, &x, 1, &y, 1), "model is null");
    REFUSED(arm_like_model_run(model, NULL, 0, &y, 1), "input x is missing");
    --y.bytes;
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "output y needs 16 bytes, but has 15");
    y.name = "z";
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "no output z");
    --x.bytes;
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "input x: it has 15 bytes");
    x.shape[0] = -1;
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "negative size");
}

// One buffer holds the input and, behind it, the output.
static void test_buffers(arm_like_model *model, cl_command_queue queue) {
    cl_context context;
    EXPECT(!clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
    float both[8] = {1, 2, 3, 4};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof both, both, NULL);
    arm_like_tensor x = {"x", ARM_LIKE_F32, 2, {2, 2}, .buffer = buffer};
    arm_like_tensor y = {.name = "y", .buffer = buffer, .offset = 32};
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "y needs 16 bytes from offset 32");
    y.offset = 0;
    REFUSED(arm_like_model_run(model, &x, 1, &y, 1), "shares memory");
    y.offset = 16;
    OK(arm_like_model_run(model, &x, 1, &y, 1));

    // A run on the host's memory leaves that buffer alone.
    float got[4];
    x = host_input();
    x.data = (float[4]){0};
    OK(arm_like_model_run(model, &x, 1, &(arm_like_tensor){.name = "y", .data = got, .bytes = sizeof got}, 1));
    EXPECT(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof both, both, 0, NULL, NULL));
    EXPECT(!memcmp(both, values, sizeof values) && !memcmp(both + 4, doubled, sizeof doubled));
    clReleaseMemObject(buffer);
}

// With x as its state, the model doubles what it last gave.
static void test_ranges_and_state(arm_like_device *device) {
    const arm_like_options options = {.ranges = &(arm_like_range){"n", 1, 3, 0},
                                      .range_count = 1,
                                      .states = &(arm_like_state){"x", "y"},
                                      .state_count = 1};
    arm_like_model *model;
    OK(arm_like_model_from_file(device, "model.onnx", &options, &model));
    float got[4];
    arm_like_tensor x = host_input(), y = {.name = "y", .data = got, .bytes = sizeof got};
    OK(arm_like_model_run(model, &x, 1, NULL, 0));
    OK(arm_like_model_run(model, NULL, 0, &y, 1));
    EXPECT(got[3] == 16);
    OK(arm_like_model_reset_state(model));
    OK(arm_like_model_run(model, NULL, 0, &y, 1));
    EXPECT(y.shape[0] == 1 && got[1] == 0);
    x = (arm_like_tensor){"x", ARM_LIKE_F32, 2, .shape = {4, 2}};
    REFUSED(arm_like_model_prepare(model, &x, 1, NULL, 0), "the range of n is 1 to 3");
    arm_like_model_release(model);
}

static void test_frames(arm_like_device *device, cl_command_queue queue) {
    arm_like_frame_reader *reader;
    OK(arm_like_frame_reader_create(device, &(arm_like_frame_options){.mean = {1, 0, 0}}, &reader));
    const uint8_t pixels[] = {9, 9, 9, 9, 255, 0, 0, 9};
    arm_like_frame frame = {ARM_LIKE_BGRA, 2, 1, {pixels, .bytes = sizeof pixels}, .crop = {1, 0, 1, 1}};
    arm_like_tensor input = {"x", ARM_LIKE_F32, 4, .shape = {1, 3, 1, 1}};
    OK(arm_like_frame_reader_read(reader, &frame, &input));
    float got[3];
    EXPECT(!clEnqueueReadBuffer(queue, input.buffer, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    EXPECT(got[0] == -1 && got[1] == 0 && got[2] > 0.999f && got[2] < 1.001f);
    --frame.pixels.bytes;
    REFUSED(arm_like_frame_reader_read(reader, &frame, &input), "need 8 bytes");
    arm_like_frame_reader_release(reader);
}

int main(void) {
    size_t count;
    const char *name;
    OK(arm_like_set_cache_folder("cache"));
    OK(arm_like_device_count(&count));
    OK(arm_like_device_name(count - 1, &name));
    EXPECT(*name);
    REFUSED(arm_like_device_name(512, &name), "there is no device 512");
    arm_like_device *opened, *device;
    REFUSED(arm_like_device_open("abacus", &opened), "no device matches");
    OK(arm_like_device_open(NULL, &opened));
    cl_command_queue queue;
    OK(arm_like_device_queue(opened, &queue));
    OK(arm_like_device_from_queue(queue, &device));
    arm_like_device_release(opened);

    arm_like_model *model;
    REFUSED(arm_like_model_from_file(device, "absent.onnx", NULL, &model), "absent.onnx");
    REFUSED(arm_like_model_from_file(device, "model.onnx", &(arm_like_options){.type = "f8"}, &model), "f8");
    const arm_like_options tuned = {.tuning_file = "tuning.json"};
    REFUSED(arm_like_model_from_file(device, "model.onnx", &tuned, &model), "tuning.json");
    EXPECT(!model);

    char contents[256];
    FILE *file = fopen("model.onnx", "rb");
    const size_t bytes = fread(contents, 1, sizeof contents, file);
    fclose(file);
    REFUSED(arm_like_model_from_memory(device, contents, bytes / 2, NULL, &model), "cut short");
    OK(arm_like_model_from_memory(device, contents, bytes, NULL, &model));
    memset(contents, 0, sizeof contents);
    test_ranges_and_state(device);
    test_frames(device, queue);
    OK(arm_like_device_wait(device));
    arm_like_device_release(device);

    test_shapes(model);
    test_host_memory(model);
    test_buffers(model, queue);
    arm_like_model_release(model);
    return puts(arm_like_version()) < 0;
}
