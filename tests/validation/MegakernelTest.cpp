// Launches that are linked into one kernel. Only the linking can be tested without a Hopper GPU.
#include <fmt/format.h>

#include <future>

#include "src/core/CL/Megakernel.h"
#include "src/core/Text.h"
#include "src/operators/ConvSelection.h"
#include "src/operators/LinkSelection.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

std::string ptx_of(const std::string &body) {
    return ".version 8.3\n.entry first(\n)\n{\n\ttrap;\n}\n.entry wanted(\n)\n{\n" + body +
           "\n}\n.metadata_section {\n}\n";
}

std::string rewritten_ptx(const std::string &body) {
    return PtxKernel(ptx_of(body), "wanted")
        .within({.local_id = "%id",
                 .group_id = "%group",
                 .group_size = 64,
                 .groups = 7,
                 .local_memory = "%memory",
                 .first_barrier = "%first",
                 .end = "END",
                 .read = [](const std::string &, size_t argument, size_t offset, size_t bytes) {
                     return fmt::format("<{} {} {}>", argument, offset, bytes);
                 }});
}

/// A launch whose arguments are two buffers, which need not exist.
CLLaunch launch_of(size_t groups, size_t group_size, const std::array<uintptr_t, 2> &buffers) {
    return {.settings = {.parameters = {{sizeof(cl_mem), true}, {sizeof(cl_mem), true}},
                         .values = {reinterpret_cast<const char *>(buffers.data()), sizeof buffers}},
            .global = {groups * group_size, 1, 1},
            .local = {group_size, 1, 1}};
}

size_t occurrences(const std::string &text, const std::string &part) {
    size_t count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size()) ++count;
    return count;
}

/// Small layers of several kinds, whose tensors reuse each other's memory.
class SmallNetwork {
public:
    SmallNetwork() : _network(graph().build()) {}

    graph::Network &network() { return _network; }

    std::vector<float> result_for(uint64_t seed) {
        write_tensor(_network.tensor("x"), reference::Random(seed).values(channels * side * side, true));
        _network.run();
        return read_tensor(_network.tensor("y"));
    }

    /// The results for seeds 0 and 1 must be those of separate launches, bit for bit, in every run.
    bool repeats(int runs) {
        const std::array expected{result_for(0), result_for(1)};
        bool same = expected[0] != expected[1];
        for (int run = 0; run < runs; ++run) {
            _network.run();  // So that two runs are in flight.
            same &= result_for(run % 2) == expected[run % 2];
        }
        return same;
    }

private:
    static constexpr int64_t channels = 64, side = 30;

    static graph::Graph graph() {
        using Builder = graph::TensorDescriptor::Builder;
        graph::Graph g;
        reference::Random random(1);
        const auto convolved = [&](graph::Value x, int64_t taps, unsigned groups) {
            const int64_t terms = channels / groups * taps * taps;
            const std::vector<float> weights = random.values(channels * terms, true, 1 / std::sqrt(float(terms)));
            const graph::Array filters{
                {channels, channels / groups, taps, taps}, DataType::F16, {weights.begin(), weights.end()}};
            const size_t pad = taps / 2;
            return g.convolution(x, g.constant(filters), {}, {.padding = {pad, pad, 0}, .num_groups = groups});
        };
        const Builder image = Builder().data_type(DataType::F16).dimensions({1, channels, side, side});
        graph::Value x = g.input(Builder(image).id(1).name("x").build());
        for (int block = 0; block < 4; ++block) {
            const graph::Value y = g.activation(convolved(x, 3, 1), ActivationFunction::RELU);
            x = g.add(x, convolved(convolved(y, block % 2 ? 5 : 3, channels), 1, 1));
            x = g.multiply(x, g.softmax(x, 1));
            x = g.add(convolved(x, 1, 1), g.pooling(x, Pooling3dLayerInfo(PoolingType::MAX)));
        }
        g.output(x, Builder(image).id(2).name("y").build());
        return g;
    }

    graph::Network _network;
};

bool has_megakernels() {
    if (CLScheduler::get().facts().has_megakernels()) return true;
    report_skipped("only Hopper GPUs have megakernels");
    return false;
}

int launches_in_run(graph::Network &network) {
    const DriverSpy spy;
    network.run();
    return spy.launches;
}

}  // namespace

TEST_SUITE_BEGIN("Megakernel");

TEST_CASE("a kernel's PTX is rewritten to run within another") {
    const std::string body = R"(
	.shared .align 4 .b8 tile[6];
	.shared .align 16 .f32 tile_sums[4];
	ld.param.v2.u64 	{%rd1, %rd2}, [wanted_param_3+16];
	//needs 96 1
	mov.u32 	%r1, %tid.x;
	mov.b32 	%r2, %envreg6;
	mov.u64 	%rd3, tile_sums;
	{.reg .pred inner;
}
	ld.global.nc.u32 	%r3, [%rd1];
	st.shared.u32 	[tile+4], %r3;
	bar.sync 	0;
	@%p1 ret;)";
    const PtxKernel kernel(ptx_of(body), "wanted");
    CHECK(kernel.local_bytes() == 32);
    CHECK(kernel.barriers() == 1);
    CHECK(kernel.registers() == 96);
    const std::string code = rewritten_ptx(body);
    for (const char *part :
         {"<3 16 8> cvt.u64.u64 %rd1,", "<3 24 8> cvt.u64.u64 %rd2,", "%r1, %id;", "%r2, 7;", "%rd3, %wide_at16;",
          "ld.global.u32", "[%at0+4]", "%first, 0; bar.sync %number, 64;", "@%p1 bra END;"})
        CHECK_MESSAGE(contains(code, part), part, " in ", code);
    for (const char *part : {"trap", "metadata", ".shared .align"}) CHECK_MESSAGE(!contains(code, part), part);
}

TEST_CASE("a kernel that a megakernel could misread is refused") {
    const auto status_of = [](const char *body) { return Status::of([&] { rewritten_ptx(body); }); };
    CHECK_REFUSED(status_of("mov.u32 %r1, %tid.y;"), "%tid.y");
    CHECK_REFUSED(status_of("mov.b64 %rd1, wanted_param_0;"), "address of an argument");
    CHECK_REFUSED(status_of("@%p1 bar.sync 0;"), "unknown form");
    CHECK_REFUSED(status_of("mbarrier.init.shared::cta.b64 [%r1], 1;"), "leaves barriers");
}

TEST_CASE("links share a body, unless one must not start early because an earlier link has its weights") {
    const PtxKernel kernel(ptx_of("ld.param.u64 %rd1, [wanted_param_1];\n//await_inputs 2\nthe_work;"), "wanted");
    const std::array launches{launch_of(9, 64, {1, 2}), launch_of(9, 64, {1, 3}), launch_of(9, 64, {1, 3})};
    Megakernel megakernel;
    const auto bodies_with = [&](const CLLaunch &launch) {
        REQUIRE(megakernel.add({launch, kernel, h100_facts()}));
        return occurrences(megakernel.program(), "the_work;");
    };
    CHECK(bodies_with(launches[0]) == 1);
    CHECK(bodies_with(launches[1]) == 1);
    CHECK(bodies_with(launches[2]) == 2);
}

TEST_CASE("a megakernel is as wide as its links need, and takes none that would lack registers or take long turns") {
    const DeviceFacts facts = h100_facts();
    const PtxKernel light(ptx_of(""), "wanted"), heavy(ptx_of("//needs 160 1"), "wanted");
    const CLLaunch small = launch_of(9, 128, {1, 2}), wide = launch_of(9, 512, {1, 2});
    Megakernel megakernel;
    CHECK(megakernel.add({small, light, facts}));
    CHECK(megakernel.group_size() == narrow_group);
    CHECK(megakernel.add({wide, light, facts}));
    CHECK(megakernel.group_size() == wide_group);
    CHECK(!megakernel.add({small, heavy, facts}));
    CHECK(megakernel.links().size() == 2);

    CLLaunch many = launch_of(8 * facts.compute_units, 128, {1, 2});
    CHECK_FAILS(Link(many, light, facts), "more of a core");
    many.linking = CLLaunch::Linking::INTENDED;
    CHECK(Link(many, light, facts).seating(wide_group).turns == 2);
    many.linking = CLLaunch::Linking::NEVER;
    CHECK_FAILS(Link(many, light, facts), "waits for work-groups");
}

TEST_CASE("a short layer is chosen again for a megakernel, and keeps the candidates that tuning may have named") {
    const auto selections_for = [](size_t batch) {
        const TensorInfo src = TensorInfo::nhwc(batch, 56, 56, 64, DataType::F16), dst;
        const TensorInfo weights = TensorInfo::nhwc(256, 1, 1, 64, DataType::F16);
        Selection alone = select_conv(ConvProblem::of(&src, &weights, nullptr, &dst, {}), h100_facts());
        alone.rank();
        return std::pair(alone, select_for_linking(alone, h100_facts()));
    };
    const auto [alone, linked] = selections_for(1);
    CHECK(linked.candidates.front().predicted_us < alone.candidates.front().predicted_us);
    CHECK(std::ranges::all_of(alone.candidates, [&all = linked](const Candidate &c) { return all.find(c.name); }));
    const auto [long_alone, long_linked] = selections_for(64);
    CHECK(long_linked.candidates.front().predicted_us == long_alone.candidates.front().predicted_us);
}

TEST_CASE("from its third run on, a network takes few launches, whichever buffers it is given") {
    if (!has_megakernels()) return;
    SmallNetwork small;
    graph::Network &network = small.network();
    const std::vector<float> expected = small.result_for(0);
    const int apart = launches_in_run(network);
    CHECK(launches_in_run(network) <= apart / 4);

    std::array<CLTensor, 2> outputs{CLTensor(*network.tensor("y").info()), CLTensor(*network.tensor("y").info())};
    for (int run = 0; run < 4; ++run) {
        CLTensor &output = outputs[run % 2];
        output.allocator()->allocate();
        poison_buffer(output.cl_buffer());
        network.bind("y", output.cl_buffer());
        CHECK(launches_in_run(network) <= apart / 4);
        CHECK(read_tensor(output) == expected);
    }
}

TEST_CASE("megakernels give the results of separate launches, while four queues share the device") {
    if (!has_megakernels()) return;
    const CLCompileContext context = CLScheduler::get().compile_context();
    std::array<std::future<bool>, 4> verdicts;
    for (std::future<bool> &verdict : verdicts)
        verdict = std::async(std::launch::async, [&] {
            CLScheduler own;
            own.init(context);
            const CLScheduler::Scope scope(own);
            return SmallNetwork().repeats(500);
        });
    for (std::future<bool> &verdict : verdicts) CHECK(verdict.get());
}

TEST_SUITE_END();
