// An array that only gains values at its end. Copies share their memory, so the results for some
// rows and those for more rows cost no more than the latter.
//
//   GrowingArray<double> longer = shorter;  // Other threads may go on reading `shorter`.
//   longer.append(new_values);         // In time that depends on the new values alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace envrack::kit {

/// The first value is aligned to 64 bytes, and the 64 bytes past the last can be read.
///
/// An append may move the values, and so invalidates this copy's pointers. It moves them when the
/// reserve runs out, or if another copy has already appended different ones.
template <class T>
class GrowingArray {
 public:
  static_assert(std::is_trivially_copyable_v<T>);

  /// Null until the first append.
  const T* data() const { return values_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](std::size_t index) const { return values_[index]; }
  const T& back() const { return values_[size_ - 1]; }
  const T* begin() const { return values_; }
  const T* end() const { return values_ + size_; }

  /// A copy with the first `count` values, or with all if there are fewer.
  GrowingArray first(std::size_t count) const {
    GrowingArray part = *this;
    part.size_ = std::min(count, size_);
    return part;
  }

  void append(std::span<const T> added) {
    const std::size_t there = std::min(written_by_copies(), added.size());
    if (there > 0 && std::memcmp(end(), added.data(), there * sizeof(T)) == 0) {
      size_ += there;
      added = added.subspan(there);
    }
    write(added.size(), [&](T* to) { std::copy(added.begin(), added.end(), to); });
  }

  void push_back(const T& value) { append({&value, 1}); }

  /// `fill(first)` is given `count` new values to set, which start as T{}. It is called for 0 too.
  template <class Fill>
  void append(std::size_t count, const Fill& fill) {
    if (written_by_copies() > 0) {
      std::vector<T> added(count);
      fill(added.data());
      return append(added);
    }
    write(count, [&](T* to) {
      std::fill_n(to, count, T{});
      fill(to);
    });
  }

 private:
  static constexpr std::size_t line = 64;

  struct Block {
    explicit Block(std::size_t room)
        : capacity(room),
          memory(::operator new (room * sizeof(T) + line, std::align_val_t{line})) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { ::operator delete (memory, std::align_val_t{line}); }

    std::size_t capacity;
    void* memory;
    std::atomic<std::size_t> claimed = 0;  // Only the copy of this size may write further.
    std::atomic<std::size_t> written = 0;
  };

  std::size_t written_by_copies() const { return block_ ? block_->written - size_ : 0; }

  template <class Write>
  void write(std::size_t count, const Write& put) {
    if (block_ && count == 0) return put(values_ + size_);
    const std::size_t size = size_ + count;
    std::size_t expected = size_;
    std::shared_ptr<Block> outgrown;  // `put` may read from it, as in push_back(back()).
    if (!block_ || size > block_->capacity ||
        !block_->claimed.compare_exchange_strong(expected, size)) {
      auto larger = std::make_shared<Block>(size + size / 16 + line);
      larger->claimed = size;
      larger->written = size_;
      std::copy_n(values_, size_, static_cast<T*>(larger->memory));
      values_ = static_cast<T*>(larger->memory);
      outgrown = std::exchange(block_, std::move(larger));
    }
    put(values_ + size_);
    block_->written = size_ = size;
  }

  std::shared_ptr<Block> block_;
  T* values_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace envrack::kit
