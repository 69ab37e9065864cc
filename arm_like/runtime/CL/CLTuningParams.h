#pragma once

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// One kernel's launch hints: a local work size (lws), and a work-group batch size modifier (wbsm), which tells a Mali
/// GPU to hand its cores more or fewer work-groups at a time. Zeros leave the defaults.
class CLTuningParams {
public:
    CLTuningParams(unsigned lws_x = 0, unsigned lws_y = 0, unsigned lws_z = 0, int wbsm = 0)
        : _lws(lws_x, lws_y, lws_z), _wbsm(wbsm) {}
    CLTuningParams(const cl::NDRange &lws, cl_int wbsm = 0) : _lws(lws), _wbsm(wbsm) {}

    const cl::NDRange &get_lws() const { return _lws; }
    void set_lws(const cl::NDRange &lws) { _lws = lws; }
    cl_int get_wbsm() const { return _wbsm; }
    void set_wbsm(cl_int wbsm) { _wbsm = wbsm; }

private:
    cl::NDRange _lws;
    cl_int _wbsm;
};

}  // namespace arm_like
