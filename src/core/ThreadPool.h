#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace arm_like {

/// Runs tasks in the order given, on up to one thread a core. Its destructor drops the tasks that have not started.
class ThreadPool {
public:
    ThreadPool() = default;
    /// Without threads, submit() runs each task itself.
    explicit ThreadPool(bool has_threads) : _has_threads(has_threads) {}
    ThreadPool(const ThreadPool &) = delete;
    ThreadPool &operator=(const ThreadPool &) = delete;
    ~ThreadPool();

    void submit(std::function<void()> task);
    /// The same for a task with a result, which may be an exception.
    template <typename Task>
    auto start(Task task) {
        const auto packaged = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
        auto result = packaged->get_future();
        submit([packaged] { (*packaged)(); });
        return result;
    }

private:
    void work();

    std::mutex _mutex;
    std::condition_variable _wake;
    std::deque<std::function<void()>> _tasks;
    std::vector<std::thread> _threads;
    size_t _idle = 0;
    bool _has_threads = true, _stopping = false;
};

}  // namespace arm_like
