#include "src/core/ThreadPool.h"

namespace arm_like {

ThreadPool::~ThreadPool() {
    {
        const std::scoped_lock lock(_mutex);
        _stopping = true;
    }
    _wake.notify_all();
    for (std::thread &thread : _threads) thread.join();
}

void ThreadPool::submit(std::function<void()> task) {
    if (!_has_threads) return task();
    static const size_t cores = std::max(1U, std::thread::hardware_concurrency());  // Each call reads a file.
    const std::scoped_lock lock(_mutex);
    _tasks.push_back(std::move(task));
    if (_tasks.size() > _idle && _threads.size() < cores) _threads.emplace_back(&ThreadPool::work, this);
    _wake.notify_one();
}

void ThreadPool::work() {
    std::unique_lock lock(_mutex);
    for (;;) {
        ++_idle;
        _wake.wait(lock, [this] { return _stopping || !_tasks.empty(); });
        --_idle;
        if (_stopping) return;
        const std::function<void()> task = std::move(_tasks.front());
        _tasks.pop_front();
        lock.unlock();
        task();
        lock.lock();
    }
}

}  // namespace arm_like
