#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "arm_like/arm_like.h"

namespace arm_like::tool {

enum class Precision { F32, TF32, F16, BF16, INT8 };

/// The flags that may follow any command or problem.
struct Settings {
    std::string device;
    DeviceOptions device_options;
    std::optional<Precision> given_precision;
    bool given_fast_math = false;
    std::string tuning_file;
    bool verbose = false;
    /// Makes every run a dry one, with the facts of the profile's GPU itself.
    CLCompileContext::Observer observer;

    void add_flags(CLI::App &app);

    Precision precision() const {
        const Precision given = given_precision.value_or(Precision::F32);
        return given == Precision::F32 && given_fast_math ? Precision::TF32 : given;
    }
    std::string precision_name() const;
    bool is_int8() const { return given_precision == Precision::INT8; }
    bool fast_math() const { return given_fast_math || precision() == Precision::TF32; }
    /// The type of the tensors: the one asked for, else `otherwise`. Throws for int8, which needs scales.
    DataType data_type(DataType otherwise = DataType::F32) const;

    /// A scheduler for the device and options, kept for the whole run of the tool. It has the tuner, if any.
    CLScheduler &scheduler() const;
    /// The tuner that holds the results of the tuning file, and tunes only when told to; null without a file.
    CLTuner *tuner() const;
};

}  // namespace arm_like::tool
