// How a helper program that runs plugins for the host prepares itself.
#pragma once

#include <fcntl.h>

#include <cstdio>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/prctl.h>

#include <csignal>
#endif

namespace envrack::host {

/// Keeps standard output for the reports, and sends what plugins print to standard error.
inline std::FILE* claim_output() {
#ifdef _WIN32
  const int reports = _dup(1);
  _setmode(reports, _O_BINARY);
  _dup2(2, 1);
  SetStdHandle(STD_OUTPUT_HANDLE, GetStdHandle(STD_ERROR_HANDLE));
  return _fdopen(reports, "wb");
#else
  const int reports = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return fdopen(reports, "wb");
#endif
}

/// A crash must leave no dialog or core file, and a hang must not outlive the host.
inline void end_quietly() {
#ifdef _WIN32
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  // Wine would still start a debugger, which can take so long that the crash passes for a hang.
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
    TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
  });
#else
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
#endif
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

}  // namespace envrack::host
