#include "python/interpreter.hpp"

#include <chrono>
#include <new>
#include <thread>
#include <utility>

namespace envrack::host::python {
namespace {

struct Cause {
  PyObject* exception = nullptr;
  bool replaces_error = false;
};

thread_local Cause cause;

/// Before 3.14, an exiting interpreter ends a daemon thread by unwinding its stack when it asks for
/// the GIL, which aborts the process if C++ is on that stack. Such a thread sleeps here instead.
template <class Call>
auto sleeping_at_exit(const Call& c_call) {
  try {
    return c_call();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

void set_error(nb::handle exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void raise_as(const char* type, const char* message) {
  const Cause kept = std::exchange(cause, {});
  nb::object original = nb::steal(kept.exception);
  if (kept.replaces_error) return set_error(original);
  try {
    const nb::object error = call(nb::module_::import_("envrack._errors"), type, to_str(message));
    if (original.is_valid()) PyException_SetCause(error.ptr(), original.release().ptr());
    set_error(error);
  } catch (nb::python_error& failure) {
    failure.restore();
  }
}

void keep(const nb::python_error& error, bool replaces_error) {
  if (cause.exception == nullptr) cause = {error.value().inc_ref().ptr(), replaces_error};
}

}  // namespace

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const ActionError& error) {
      raise_as("ActionError", error.what());
    } catch (const ResetNeeded& error) {
      raise_as("ResetNeeded", error.what());
    } catch (const InputError& error) {
      raise_as("InputError", error.what());
    } catch (const BusyError& error) {
      raise_as("BusyError", error.what());
    } catch (const ClosedError& error) {
      raise_as("ClosedError", error.what());
    } catch (const std::bad_alloc&) {
      raise_as("Failure", "out of memory; use fewer lanes or less data");
    } catch (const std::exception& error) {
      raise_as("Failure", error.what());
    }
  });
}

void resume(PyThreadState* state, const std::exception_ptr& error) {
  sleeping_at_exit([&] { PyEval_RestoreThread(state); });
  if (error) std::rethrow_exception(error);
  if (cause.exception == nullptr) return;
  set_error(nb::steal(std::exchange(cause, {}).exception));
  throw nb::python_error();
}

Gil::Gil() : state_(sleeping_at_exit(PyGILState_Ensure)) {}

nb::object call_method(const char* name, PyObject* const* arguments, std::size_t count) {
  const nb::object method = checked(PyUnicode_InternFromString(name));
  return checked(sleeping_at_exit(
      [&] { return PyObject_VectorcallMethod(method.ptr(), arguments, count, nullptr); }));
}

void keep_cause(const nb::python_error& error) { keep(error, !error.matches(PyExc_Exception)); }

bool signal_arrived() noexcept {
  // Taking the GIL can cost a whole time slice, and a component may ask for every lane.
  thread_local std::chrono::steady_clock::time_point next_look;
  const auto now = std::chrono::steady_clock::now();
  if (cause.exception == nullptr && now >= next_look) {
    next_look = now + std::chrono::milliseconds(20);
    const Gil gil;
    if (sleeping_at_exit(PyErr_CheckSignals) != 0) keep(nb::python_error(), true);
  }
  return cause.exception != nullptr;
}

void log_notice(const std::string& text) noexcept {
  const Gil gil;
  try {
    const nb::object logger = call(nb::module_::import_("logging"), "getLogger", to_str("envrack"));
    call(logger, "warning", to_str("%s"), to_str(printable(text)));
  } catch (const nb::python_error& error) {
    keep(error, true);
  }
}

void log_cause() noexcept {
  if (cause.exception == nullptr || cause.replaces_error) return;
  const Gil gil;
  const nb::object exception = nb::steal(std::exchange(cause, {}).exception);
  try {
    const nb::object lines = call(nb::module_::import_("traceback"), "format_exception", exception);
    log_notice(nb::str(call(call(to_str(""), "join", lines), "rstrip")).c_str());
  } catch (const nb::python_error& error) {
    keep(error, true);
  }
}

nb::str to_str(std::string_view text) {
  return nb::borrow<nb::str>(
      checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace")));
}

}  // namespace envrack::host::python
