// Ctrl-C in a program that owns its process. The Python module leaves signals to Python.
#pragma once

namespace envrack::host {

/// From now on Ctrl-C, SIGTERM and SIGHUP raise interrupted(), and break off a blocked system call.
/// A second one removes the unfinished output files and ends the process with exit code 1. A closed
/// pipe and a file past its size limit become errors of the write.
void catch_signals();

bool interrupted();
void throw_if_interrupted();

}  // namespace envrack::host
