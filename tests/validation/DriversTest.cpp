// Drivers that differ from the test device's: with tighter limits, with less, or with a compiler that is wrong.
#include "src/core/CL/CommandBuffer.h"
#include "src/core/CL/DriverCompiler.h"
#include "src/core/Text.h"
#include "src/runtime/DriverCheck.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/FreshCache.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

const cl::Device &real_device() { return CLKernelLibrary::get().get_device(); }

std::string text_answer(const std::string &text) { return text + '\0'; }

template <typename T>
std::string number_answer(T value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

/// Makes the compiler get every stored run of elements wrong.
void spoil_stores(std::string &source) {
    const std::string anchor = "INLINE void store_run_bytes(global void *to, const uint *words, int bytes) {";
    source.insert(source.find(anchor) + anchor.size(), "return;");
}

}  // namespace

TEST_SUITE_BEGIN("Drivers");

TEST_CASE("every layer falls back to work-groups that its kernels can have") {
    if (is_nvidia(real_device())) return report_skipped("NVIDIA's limit for a kernel is not consulted");
    for (const char *profile : {"adreno-650", "amd"}) {
        INFO(profile);
        const PretendDevice gpu = standing_in_for(profile);
        for (const Specimen &specimen : small_specimens()) {
            INFO(specimen.name);
            const std::vector<float> expected = Trial(specimen).run();
            DriverSpy spy;
            spy.kernel_work_group = 32;
            CHECK(Trial(specimen).gives(expected));
        }
    }
}

TEST_CASE("a wrong compiler gets plainer kernels, and then its device is refused by name") {
    DeviceFacts usual = CLScheduler::get().facts();
    usual.forced_inlining = true;
    if (is_nvidia(real_device())) return report_skipped("its compiler processes are out of the spy's sight");
    const auto check = [&] { return checked_facts(CLScheduler::get().context(), real_device(), usual); };
    for (const bool always : {false, true}) {
        const FreshCache cache;
        set_program_cache({.folder = cache.path(), .include_pocl = false});
        DriverSpy spy;
        spy.edit_source = [&](std::string &source) {
            if (always || contains(source, "#define FORCED_INLINING 1")) spoil_stores(source);
        };
        for (const bool remembered : {false, true}) {
            spy.launches = 0;
            if (always) {
                CHECK_FAILS(check(), (usual.name + " with driver " + usual.driver + " cannot be used").c_str());
            } else {
                const DeviceFacts plain = check();
                CHECK(!plain.forced_inlining);
                CHECK(plain.fault.ends_with("gives wrong numbers, so only the plainest kernels run"));
            }
            CHECK((spy.launches == 0) == remembered);
        }
    }
}

TEST_CASE("a phone counts on shuffles only if its compiler offers them") {
    if (is_nvidia(real_device())) return report_skipped("its compiler processes are out of the spy's sight");
    const DeviceFacts phone = query_facts(real_device(), {.profile = "mali-g610"});
    const auto check = [&](const DeviceFacts &facts) {
        return checked_facts(CLScheduler::get().context(), real_device(), facts);
    };
    CHECK(check(phone).sub_groups == phone.sub_groups);

    const FreshCache cache;
    set_program_cache({.folder = cache.path(), .include_pocl = false});
    DriverSpy spy;
    spy.edit_source = [](std::string &source) {
        source.insert(0, "#undef cl_intel_subgroups\n#undef cl_khr_subgroup_shuffle\n");
    };
    DeviceFacts boastful = phone;
    boastful.sub_groups = true;
    const DeviceFacts checked = check(boastful);
    CHECK(!checked.sub_groups);
    CHECK(checked.dot_products == phone.dot_products);
}

TEST_CASE("a device that cannot build the kernels is refused by name") {
    const std::vector<std::pair<std::map<cl_device_info, std::string>, const char *>> lacking{
        {{{CL_DEVICE_COMPILER_AVAILABLE, number_answer(cl_bool{CL_FALSE})}}, "no compiler"},
        {{{CL_DEVICE_OPENCL_C_VERSION, text_answer("OpenCL C 1.1")}}, "need OpenCL C 1.2"}};
    for (const auto &[answers, reason] : lacking) {
        DriverSpy spy;
        spy.device_answers = answers;
        const Status status = Status::of([] { CLScheduler().init(real_device()); });
        CHECK_REFUSED(status, reason);
        CHECK_REFUSED(status, CLScheduler::get().facts().name.c_str());
    }
}

TEST_CASE("an embedded device has 64-bit integers only with their extension") {
    DriverSpy spy;
    spy.device_answers[CL_DEVICE_PROFILE] = text_answer("EMBEDDED_PROFILE");
    for (const bool has : {false, true}) {
        spy.device_answers[CL_DEVICE_EXTENSIONS] = text_answer(has ? "cles_khr_int64" : "");
        CHECK(query_facts(real_device()).int64 == has);
    }
}

TEST_CASE("the batch size modifier needs its own capability") {
    DriverSpy spy;
    spy.device_answers[CL_DEVICE_EXTENSIONS] = text_answer("cles_khr_int64 cl_arm_scheduling_controls");
    for (const cl_ulong controls : {0b011, 0b111}) {
        spy.device_answers[CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM] = number_answer(controls);
        CHECK(query_facts(real_device()).batch_size_modifier == (controls == 0b111));
    }
}

TEST_CASE("dot products and sub-groups need an extension, and portable kernels use neither") {
    DriverSpy spy;
    for (const auto &[extension, dots, sub_groups] : {std::tuple{"cl_khr_fp16", false, false},
                                                      {"cl_khr_integer_dot_product", true, false},
                                                      {"cl_arm_integer_dot_product_int8", true, false},
                                                      {"cl_qcom_dot_product8", true, false},
                                                      {"cl_khr_subgroup_shuffle", false, true},
                                                      {"cl_intel_subgroups", false, true}}) {
        spy.device_answers[CL_DEVICE_EXTENSIONS] = text_answer(extension);
        for (const bool portable : {false, true}) {
            const DeviceFacts facts = query_facts(real_device(), {.portable = portable, .profile = "mali-g610"});
            CHECK(facts.dot_products == (dots && !portable));
            CHECK(facts.sub_groups == (sub_groups && !portable));
        }
    }
}

TEST_CASE("only published revisions of command buffers are used") {
    constexpr cl_device_info extensions_with_version = 0x1060;
    DriverSpy spy;
    for (const auto &[version, known] :
         {std::pair{9U << 12, true}, {9U << 12 | 8, true}, {9U << 12 | 9, false}, {1U << 22, false}}) {
        std::string entry = number_answer(cl_uint{version}) + "cl_khr_command_buffer";
        entry.resize(68);
        spy.device_answers[extensions_with_version] = entry;
        CHECK(CommandBuffer::is_supported(real_device()) == known);
    }
}

TEST_SUITE_END();
