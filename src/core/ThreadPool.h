#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace arm_like {

/// Runs jobs in the order given, on up to one thread a core. Its destructor drops the jobs that have not started.
class ThreadPool {
public:
    ThreadPool() = default;
    /// Without threads, submit() runs each job itself.
    explicit ThreadPool(bool has_threads) : _has_threads(has_threads) {}
    ThreadPool(const ThreadPool &) = delete;
    ThreadPool &operator=(const ThreadPool &) = delete;
    ~ThreadPool();

    void submit(std::function<void()> job);
    /// The same for a job with a result, which may be an exception.
    template <typename Job>
    auto start(Job job) {
        const auto task = std::make_shared<std::packaged_task<decltype(job())()>>(std::move(job));
        auto result = task->get_future();
        submit([task] { (*task)(); });
        return result;
    }

private:
    void work();

    std::mutex _mutex;
    std::condition_variable _wake;
    std::deque<std::function<void()>> _jobs;
    std::vector<std::thread> _threads;
    size_t _idle = 0;
    bool _has_threads = true, _stopping = false;
};

}  // namespace arm_like
