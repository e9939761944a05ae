#include "python/arrays.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <new>
#include <vector>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <envrack/kit/text.hpp>

#include "runtime/columns/signal_info.hpp"
#include "runtime/machine.hpp"

namespace envrack::host::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(std::size_t));

constexpr std::size_t cache_line = 64;
constexpr std::size_t smallest_pooled = 1024;  // NumPy recycles smaller blocks itself.
constexpr std::size_t most_idle_bytes = std::size_t{512} << 20U;

int numpy_type(envrack_type type) {
  switch (type) {
    case ENVRACK_F64: return NPY_FLOAT64;
    case ENVRACK_F32: return NPY_FLOAT32;
    case ENVRACK_I64:
    case ENVRACK_TIME: return NPY_INT64;
    case ENVRACK_I32: return NPY_INT32;
    case ENVRACK_FLAG: return NPY_BOOL;
    default: return NPY_UINT8;
  }
}

PyArrayObject* as_array(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

std::size_t count_of(Shape shape) {
  std::size_t count = 1;
  for (const std::size_t length : shape) count *= length;
  return count;
}

Array make(int type, Shape shape, void* values) {
  nb::object made = checked(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DescrFromType(type), static_cast<int>(shape.size()),
      reinterpret_cast<const npy_intp*>(shape.data()), nullptr, values,
      values != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr));
  auto* data = static_cast<std::byte*>(PyArray_DATA(as_array(made)));
  return {std::move(made), data};
}

/// Stands one cache line before an array's elements.
struct Block {
  std::shared_ptr<ArrayPool::Shelves> home;
  std::size_t bytes;
  Block* next_idle;
};

/// A large block starts on a large page.
std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes < large_page ? cache_line : large_page};
}

void free_block(Block* block) {
  const std::align_val_t alignment = alignment_for(block->bytes);
  block->~Block();
  ::operator delete(block, alignment);
}

}  // namespace

struct ArrayPool::Shelves {
  struct Shelf {
    Block* top = nullptr;  // The last to come back, and so the likeliest to be in a cache.
    std::size_t idle = 0;
  };

  std::map<std::size_t, Shelf> by_size;  // Empty once the pool is gone.
  std::size_t idle_bytes = 0;

  static void give_back(void* memory) noexcept {
    auto* block = static_cast<Block*>(memory);
    Shelves& home = *block->home;
    const auto found = home.by_size.find(block->bytes);
    if (found == home.by_size.end() ||
        (found->second.idle >= 2 && home.idle_bytes + block->bytes > most_idle_bytes)) {
      return free_block(block);
    }
    block->next_idle = std::exchange(found->second.top, block);
    ++found->second.idle;
    home.idle_bytes += block->bytes;
  }
};

ArrayPool::ArrayPool() : shelves_(std::make_shared<Shelves>()) {}

ArrayPool::~ArrayPool() {
  for (auto& [bytes, shelf] : shelves_->by_size) {
    while (shelf.top != nullptr) free_block(std::exchange(shelf.top, shelf.top->next_idle));
  }
  shelves_->by_size.clear();
}

Array ArrayPool::take(envrack_type type, Shape shape) {
  const std::size_t bytes = count_of(shape) * size_of(type);
  if (bytes < smallest_pooled) return new_array(type, shape);
  Shelves::Shelf& shelf = shelves_->by_size[bytes];
  Block* block = shelf.top;
  if (block != nullptr) {
    shelf.top = block->next_idle;
    --shelf.idle;
    shelves_->idle_bytes -= bytes;
  } else {
    void* memory = ::operator new(cache_line + bytes, alignment_for(bytes));
    prefer_large_pages(memory, cache_line + bytes);
    block = new (memory) Block{shelves_, bytes, nullptr};
  }
  const nb::capsule owner(block, Shelves::give_back);
  return array_on(type, shape, reinterpret_cast<std::byte*>(block) + cache_line, owner);
}

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

Array new_array(envrack_type type, Shape shape) { return make(numpy_type(type), shape, nullptr); }

nb::object copied_array(envrack_type type, Shape shape, const void* values) {
  Array array = new_array(type, shape);
  std::copy_n(static_cast<const std::byte*>(values), count_of(shape) * size_of(type), array.data);
  return std::move(array.object);
}

Array array_on(envrack_type type, Shape shape, void* values, nb::handle owner) {
  Array array = make(numpy_type(type), shape, values);
  if (PyArray_SetBaseObject(as_array(array.object), owner.inc_ref().ptr()) < 0) {
    throw nb::python_error();
  }
  return array;
}

Array new_object_array(std::size_t length) {
  Array array = make(NPY_OBJECT, {&length, 1}, nullptr);
  auto* slots = reinterpret_cast<PyObject**>(array.data);
  for (std::size_t i = 0; i < length; ++i) slots[i] = Py_NewRef(Py_None);
  return array;
}

nb::object to_scalar(envrack_type type, const void* value) {
  switch (type) {
    case ENVRACK_F64: return checked(PyFloat_FromDouble(*static_cast<const double*>(value)));
    case ENVRACK_F32: return checked(PyFloat_FromDouble(*static_cast<const float*>(value)));
    case ENVRACK_I64:
    case ENVRACK_TIME:
      return checked(PyLong_FromLongLong(*static_cast<const std::int64_t*>(value)));
    case ENVRACK_I32: return checked(PyLong_FromLong(*static_cast<const std::int32_t*>(value)));
    case ENVRACK_U8: return checked(PyLong_FromLong(*static_cast<const std::uint8_t*>(value)));
    default: return nb::borrow(*static_cast<const std::uint8_t*>(value) != 0 ? Py_True : Py_False);
  }
}

std::optional<ArrayView> view_array(nb::handle object, envrack_type type) {
  if (!PyArray_CheckExact(object.ptr())) return std::nullopt;
  PyArrayObject* array = as_array(object);
  if (!PyArray_ISCARRAY_RO(array) ||
      !PyArray_EquivTypenums(PyArray_TYPE(array), numpy_type(type))) {
    return std::nullopt;
  }
  const Shape shape(reinterpret_cast<const std::size_t*>(PyArray_DIMS(array)),
                    static_cast<std::size_t>(PyArray_NDIM(array)));
  return ArrayView{static_cast<const std::byte*>(PyArray_DATA(array)), shape, count_of(shape)};
}

const std::byte* elements_of(nb::handle object, envrack_type type, std::size_t count) {
  const auto view = view_array(object, type);
  if (view && view->count == count) return view->data;
  throw InputError(kit::concat("a dense array of ", count, " ", type_name(type), " is needed"));
}

std::optional<std::int64_t> view_integer(nb::handle object) {
  if (!PyLong_CheckExact(object.ptr()) && Py_TYPE(object.ptr()) != &PyInt64ArrType_Type) {
    return std::nullopt;
  }
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  return overflow == 0 ? std::optional(value) : std::nullopt;
}

}  // namespace envrack::host::python
