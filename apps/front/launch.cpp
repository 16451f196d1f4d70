#include "front/launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "jetpinn/error.hpp"

#ifdef JETPINN_MPI
#include <sched.h>
#include <chrono>
#include <thread>

#include "jetpinn/mpi.hpp"
#endif

namespace jetpinn::front {
namespace {

std::shared_ptr<const Communicator> world;

bool is_launched() {
  const auto variables = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"};
  return std::any_of(variables.begin(), variables.end(),
                     [](const char* name) { return std::getenv(name) != nullptr; });
}

void report(const std::string& error) {
  static_cast<void>(std::fputs(error.c_str(), stderr));
}

#ifdef JETPINN_MPI
/// For the ranks that have failed to find each other, whatever the rest are exchanging.
MPI_Comm failures = MPI_COMM_NULL;

/// Threads that spin on a shared core would slow every rank many times over.
void share_cores() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int neighbours = 1;
  MPI_Comm_size(node, &neighbours);
  cpu_set_t own;
  cpu_set_t all;
  sched_getaffinity(0, sizeof own, &own);
  MPI_Allreduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, node);
  MPI_Comm_free(&node);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const int threads = std::clamp(CPU_COUNT(&all) / neighbours, 1, CPU_COUNT(&own));
  setenv("KOKKOS_NUM_THREADS", std::to_string(threads).c_str(), 0);
}

bool all_have_failed() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures, &request);
  int done = 0;
  for (int waited = 0; waited < 200 && done == 0; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  return done != 0;
}
#endif

}  // namespace

void join_ranks() {
  if (!is_launched()) return;
#ifdef JETPINN_MPI
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  world = communicator(MPI_COMM_WORLD);
  share_cores();
#else
  throw InputError("this program was built without MPI, so it cannot run under mpirun");
#endif
}

std::shared_ptr<const Communicator> ranks() {
  return world;
}

bool is_first_rank() {
  return !world || world->rank() == 0;
}

void leave_ranks(const std::string& error, [[maybe_unused]] int status) {
  if (is_first_rank()) report(error);
#ifdef JETPINN_MPI
  if (!world) return;
  if (!error.empty() && !all_have_failed()) {
    if (!is_first_rank()) report("rank " + std::to_string(world->rank()) + ": " + error);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
#endif
}

}  // namespace jetpinn::front
