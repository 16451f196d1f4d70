#pragma once

#include <memory>
#include <string>

#include "jetpinn/placement.hpp"

// How the program was started: alone, or as one rank under mpirun.
namespace jetpinn::front {

/// Starts MPI if a launcher has started other ranks, since alone that would take longer than most
/// solves.
void join_ranks();
/// Null for a program that is alone.
std::shared_ptr<const Communicator> ranks();
/// Whether this process is the one that prints and writes.
bool is_first_rank();
/// Ends MPI. After an error, it prints that once, and ends any ranks that are still working.
void leave_ranks(const std::string& error, int status);

}  // namespace jetpinn::front
