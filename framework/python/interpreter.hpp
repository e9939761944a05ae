// The border between Python and the host: the GIL, exceptions, Ctrl-C and notices.
#pragma once

#include <array>
#include <exception>
#include <string>
#include <string_view>

#include <nanobind/nanobind.h>

#include "core/error.hpp"

namespace envrack::host::python {

namespace nb = nanobind;

class BusyError : public Error {
 public:
  using Error::Error;
};

class ClosedError : public Error {
 public:
  using Error::Error;
};

/// Turns the host's errors into those of envrack._errors.
void translate_errors();

/// Takes the GIL back, then throws `error` or whatever a signal handler raised meanwhile.
void resume(PyThreadState* state, const std::exception_ptr& error);

template <class Work>
void without_gil(const Work& work) {
  std::exception_ptr error;
  PyThreadState* state = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  resume(state, error);
}

/// Holds the GIL, on a thread that may hold it already.
class Gil {
 public:
  Gil();
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

/// The first of `arguments` is the object. Run Python code through this alone: it is safe on a
/// daemon thread while the interpreter exits.
nb::object call_method(const char* name, PyObject* const* arguments, std::size_t count);

template <class... Arguments>
nb::object call(nb::handle object, const char* method, const Arguments&... arguments) {
  const std::array<PyObject*, 1 + sizeof...(Arguments)> all{object.ptr(), arguments.ptr()...};
  return call_method(method, all.data(), all.size());
}

/// Keeps an exception while the host unwinds. It becomes the cause of the error that this thread
/// raises next, or takes that error's place if it is one like KeyboardInterrupt.
void keep_cause(const nb::python_error& error);

/// These three are called without the GIL.
bool signal_arrived() noexcept;
void log_notice(const std::string& text) noexcept;
/// Logs the traceback of the exception that was kept, which then is never raised.
void log_cause() noexcept;

/// Bytes that are not UTF-8 are replaced.
nb::str to_str(std::string_view text);

/// Owns a new reference, or throws the error that a null stands for.
inline nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

}  // namespace envrack::host::python
