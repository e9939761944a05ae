#include "python/rows.hpp"

#include <cstring>
#include <vector>

#include "core/error.hpp"
#include "python/arrays.hpp"
#include "runtime/columns/signal_info.hpp"

namespace envrack::host::python {
namespace {

struct RowColumn {
  nb::object key;
  nb::object values;
  envrack_type type = ENVRACK_F64;
  const std::byte* data = nullptr;  // Null for a list.

  template <class Number>
  Number at(std::size_t row) const {
    Number number{};
    std::memcpy(&number, data + row * sizeof(Number), sizeof(Number));
    return number;
  }

  nb::object cell(std::size_t row) const {
    if (data != nullptr) return to_scalar(type, data + row * size_of(type));
    return checked(PySequence_GetItem(values.ptr(), static_cast<Py_ssize_t>(row)));
  }

  /// Whether `old` now stands for this row's cell, as it was or written over.
  bool renew(PyObject* old, std::size_t row) const {
    if (data == nullptr) return false;
    if (type == ENVRACK_F64 && PyFloat_CheckExact(old) && Py_REFCNT(old) == 1) {
      reinterpret_cast<PyFloatObject*>(old)->ob_fval = at<double>(row);
      return true;
    }
    if (type == ENVRACK_I64 && PyLong_CheckExact(old)) {
      int overflow = 0;
      return PyLong_AsLongLongAndOverflow(old, &overflow) == at<std::int64_t>(row) && overflow == 0;
    }
    return type == ENVRACK_FLAG && old == (at<std::uint8_t>(row) != 0 ? Py_True : Py_False);
  }

  void put(nb::handle dictionary, std::size_t row) const {
    if (PyDict_SetItem(dictionary.ptr(), key.ptr(), cell(row).ptr()) < 0) throw nb::python_error();
  }
};

RowColumn row_column(nb::handle key, nb::handle values, std::size_t rows) {
  RowColumn column{nb::borrow(key), nb::borrow(values)};
  if (PyList_CheckExact(values.ptr()) && nb::len(values) == rows) return column;
  for (const envrack_type type : {ENVRACK_F64, ENVRACK_I64, ENVRACK_FLAG}) {
    const auto array = view_array(values, type);
    if (!array || array->shape.size() != 1 || array->count != rows) continue;
    column.type = type;
    column.data = array->data;
    return column;
  }
  throw InputError("a column must be a list, or an array of float64, int64 or bool, a cell a row");
}

/// False, perhaps halfway, unless `old` is a dict of just these keys that only its list refers to.
bool renew_row(PyObject* old, const std::vector<RowColumn>& columns, std::size_t row) {
  if (!PyDict_CheckExact(old) || Py_REFCNT(old) != 1 ||
      static_cast<std::size_t>(PyDict_GET_SIZE(old)) != columns.size()) {
    return false;
  }
  const nb::object held = nb::borrow(old);  // Dropping a value may run any code.
  Py_ssize_t place = 0;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (const RowColumn& column : columns) {
    if (PyDict_Next(old, &place, &key, &value) == 0 || key != column.key.ptr()) return false;
    if (!column.renew(value, row)) column.put(held, row);
  }
  return true;
}

}  // namespace

void fill_rows(const nb::list& rows, const nb::dict& columns) {
  const std::size_t count = rows.size();
  std::vector<RowColumn> sources;
  const nb::dict blank;  // Copying a dict is much quicker than growing one.
  for (const auto [key, values] : columns) {
    sources.push_back(row_column(key, values, count));
    blank[key] = nb::none();
  }
  for (std::size_t row = 0; row < count; ++row) {
    const auto index = static_cast<Py_ssize_t>(row);
    PyObject* old = PyList_GetItem(rows.ptr(), index);
    if (old == nullptr) throw nb::python_error();
    if (renew_row(old, sources, row)) continue;
    nb::object fresh = checked(PyDict_Copy(blank.ptr()));
    for (const RowColumn& column : sources) column.put(fresh, row);
    if (PyList_SetItem(rows.ptr(), index, fresh.release().ptr()) < 0) throw nb::python_error();
  }
}

}  // namespace envrack::host::python
