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

void ThreadPool::submit(std::function<void()> job) {
    if (!_has_threads) return job();
    static const size_t cores = std::max(1U, std::thread::hardware_concurrency());  // Each call reads a file.
    const std::scoped_lock lock(_mutex);
    _jobs.push_back(std::move(job));
    if (_jobs.size() > _idle && _threads.size() < cores) _threads.emplace_back(&ThreadPool::work, this);
    _wake.notify_one();
}

void ThreadPool::work() {
    std::unique_lock lock(_mutex);
    for (;;) {
        ++_idle;
        _wake.wait(lock, [this] { return _stopping || !_jobs.empty(); });
        --_idle;
        if (_stopping) return;
        const std::function<void()> job = std::move(_jobs.front());
        _jobs.pop_front();
        lock.unlock();
        job();
        lock.lock();
    }
}

}  // namespace arm_like
