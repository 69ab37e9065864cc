#include "arm_like/core/CL/CLEntryPoint.h"

#include "src/core/Require.h"

namespace arm_like {

cl::Kernel &CLEntryPoint::kernel() {
    if (!_kernel()) {
        require(_program.valid(), "the kernel is not configured: call configure() first");
        cl_int code = CL_SUCCESS;
        _kernel = cl::Kernel(_program.get(), _name.c_str(), &code);
        check_cl(code, "creating kernel " + _name);
    }
    return _kernel;
}

void CLEntryPoint::bind_bytes(cl_uint index, size_t size, const void *value, bool always) {
    const std::string_view bytes(static_cast<const char *>(value), size);
    if (index >= _bound.size()) _bound.resize(index + 1);
    if (!always && _bound[index] == bytes) return;
    if (const cl_int code = kernel().setArg(index, size, value))
        check_cl(code, fmt::format("setting argument {} of kernel {}", index, _name));
    _bound[index] = bytes;
}

void CLEntryPoint::enqueue(cl::CommandQueue &queue, const cl::NDRange &global, const cl::NDRange &local) {
    if (const cl_int code = queue.enqueueNDRangeKernel(kernel(), cl::NullRange, global, local))
        check_cl(code, "launching kernel " + _name);
}

}  // namespace arm_like
