// The Python module `chaos`. It takes any contiguous buffer of doubles, such as a NumPy array.
#include <Python.h>

#include <chrono>
#include <climits>
#include <cstring>
#include <new>
#include <stdexcept>
#include <thread>

#include "chaos.hpp"

namespace {

/// Lets other Python threads run for as long as it exists.
class released_gil {
 public:
  released_gil() = default;
  released_gil(const released_gil&) = delete;
  released_gil& operator=(const released_gil&) = delete;
  ~released_gil() { take_back(); }

  /// Runs Python's signal handlers, and returns whether one raised an exception.
  bool interrupted() {
    // Taking the GIL can mean waiting for another thread, so it is done seldom.
    if (clock::now() - last_look_ < std::chrono::milliseconds(50)) return false;
    take_back();
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    last_look_ = clock::now();
    return raised;
  }

 private:
  /// Before 3.14, a Python that is shutting down ends a daemon thread here by unwinding its stack,
  /// which would abort the process. So the thread waits for the exit instead.
  void take_back() noexcept {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  using clock = std::chrono::steady_clock;
  PyThreadState* state_ = PyEval_SaveThread();
  clock::time_point last_look_ = clock::now();
};

/// Holds a buffer, so that no other thread can resize or free it during a call.
class doubles {
 public:
  doubles() = default;
  doubles(const doubles&) = delete;
  doubles& operator=(const doubles&) = delete;
  ~doubles() { PyBuffer_Release(&view_); }

  bool hold(PyObject* object, int flags) {
    if (PyObject_GetBuffer(object, &view_, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
      return false;
    }
    if (std::strcmp(view_.format, "d") == 0) return true;
    PyErr_Format(PyExc_TypeError, "expected a buffer of doubles, not of '%s'", view_.format);
    return false;
  }

  [[nodiscard]] bool matches(const doubles& other) const {
    if (size() == other.size()) return true;
    PyErr_Format(PyExc_ValueError, "the lengths differ: %zd and %zd", size(), other.size());
    return false;
  }

  [[nodiscard]] double* data() const { return static_cast<double*>(view_.buf); }
  [[nodiscard]] Py_ssize_t size() const { return view_.len / view_.itemsize; }

 private:
  Py_buffer view_{};
};

/// A converter for `workers=`. None and -1 follow the process's default.
int to_workers(PyObject* object, void* workers) {
  const long count = object == Py_None ? -1 : PyLong_AsLong(object);
  if (PyErr_Occurred() != nullptr) return 0;
  if (count < -1 || count == 0 || count > INT_MAX) {
    PyErr_Format(PyExc_ValueError, "workers must be None, -1 or a thread count, not %ld", count);
    return 0;
  }
  *static_cast<int*>(workers) = count == -1 ? 0 : static_cast<int>(count);
  return 1;
}

/// Calls `kernel` without the GIL. Returns false with a Python exception set.
template <class Kernel>
bool compute(int workers, Kernel kernel) {
  try {
    released_gil gil;
    kernel(chaos::execution{workers, [&gil] { return gil.interrupted(); }});
  } catch (const std::invalid_argument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  // A handler may also have raised when no work was left to skip.
  return PyErr_Occurred() == nullptr;
}

PyObject* logistic(PyObject*, PyObject* args, PyObject* kwargs) {
  const char* names[] = {"rates", "out", "steps", "workers", nullptr};
  PyObject* objects[2];
  long long steps = 0;
  int workers = 0;
  doubles rates;
  doubles out;
  const auto kernel = [&](const chaos::execution& how) {
    chaos::logistic(rates.data(), out.data(), out.size(), steps, how);
  };
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OOL|$O&:logistic", const_cast<char**>(names),
                                   &objects[0], &objects[1], &steps, &to_workers, &workers)) {
    return nullptr;
  }
  if (steps < 0) return PyErr_Format(PyExc_ValueError, "steps is negative: %lld", steps);
  if (!rates.hold(objects[0], 0) || !out.hold(objects[1], PyBUF_WRITABLE) || !rates.matches(out) ||
      !compute(workers, kernel)) {
    return nullptr;
  }
  Py_RETURN_NONE;
}

PyObject* dot(PyObject*, PyObject* args, PyObject* kwargs) {
  const char* names[] = {"x", "y", "workers", nullptr};
  PyObject* objects[2];
  int workers = 0;
  doubles x;
  doubles y;
  double result = 0;
  const auto kernel = [&](const chaos::execution& how) {
    chaos::dot(x.data(), y.data(), x.size(), result, how);
  };
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OO|$O&:dot", const_cast<char**>(names),
                                   &objects[0], &objects[1], &to_workers, &workers) ||
      !x.hold(objects[0], 0) || !y.hold(objects[1], 0) || !x.matches(y) ||
      !compute(workers, kernel)) {
    return nullptr;
  }
  return PyFloat_FromDouble(result);
}

PyMethodDef method(const char* name, PyCFunctionWithKeywords function, const char* help) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_VARARGS | METH_KEYWORDS, help};
}

}  // namespace

PyMODINIT_FUNC PyInit_chaos() {
  static PyMethodDef methods[] = {
      method("logistic", &logistic, "logistic(rates, out, steps, *, workers=None)"),
      method("dot", &dot, "dot(x, y, *, workers=None)"),
      {},
  };
  static PyModuleDef definition = {
      PyModuleDef_HEAD_INIT, "chaos", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};
  return PyModule_Create(&definition);
}
