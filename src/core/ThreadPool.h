#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace arm_like {

/// Runs jobs in the order given, on up to one thread a core. Its destructor drops the jobs that have not started.
class ThreadPool {
public:
    ThreadPool() = default;
    ThreadPool(const ThreadPool &) = delete;
    ThreadPool &operator=(const ThreadPool &) = delete;
    ~ThreadPool();

    void submit(std::function<void()> job);

private:
    void work();

    std::mutex _mutex;
    std::condition_variable _wake;
    std::deque<std::function<void()>> _jobs;
    std::vector<std::thread> _threads;
    size_t _idle = 0;
    bool _stopping = false;
};

}  // namespace arm_like
