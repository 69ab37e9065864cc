#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "tests/validation/support/Harness.h"

namespace {

int skipped_tests = 0, assertions = 0;

/// Counts the assertions, so that a run that checked nothing does not pass.
struct AssertCounter : doctest::IReporter {
    explicit AssertCounter(const doctest::ContextOptions &) {}
    void test_run_end(const doctest::TestRunStats &stats) override { assertions = stats.numAsserts; }

    void report_query(const doctest::QueryData &) override { assertions = 1; }
    void test_run_start() override {}
    void test_case_start(const doctest::TestCaseData &) override {}
    void test_case_reenter(const doctest::TestCaseData &) override {}
    void test_case_end(const doctest::CurrentTestCaseStats &) override {}
    void test_case_exception(const doctest::TestCaseException &) override {}
    void subcase_start(const doctest::SubcaseSignature &) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData &) override {}
    void log_message(const doctest::MessageData &) override {}
    void test_case_skipped(const doctest::TestCaseData &) override {}
};

REGISTER_LISTENER("count", 0, AssertCounter);

}  // namespace

void arm_like::test::report_skipped(const std::string &reason) {
    ++skipped_tests;
    std::cout << "[doctest] SKIPPED \"" << doctest::getContextOptions()->currentTest->m_name << "\": " << reason
              << '\n';
}

int main(int argc, char **argv) try {
    arm_like::CLScheduler::get().default_init();
    std::cout << "[doctest] device: " << arm_like::CLScheduler::get().facts().name << '\n';
    const int result = doctest::Context(argc, argv).run();
    if (skipped_tests > 0) std::cout << "[doctest] " << skipped_tests << " skipped on this device\n";
    if (result != 0 || assertions > 0) return result;
    return skipped_tests > 0 ? 77 : 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
