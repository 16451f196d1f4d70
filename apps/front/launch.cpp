#include "front/launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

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

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// srun sets its variables for any program, also for one task alone or many that are independent.
bool has_other_ranks() {
  const std::string_view choice = variable("JETPINN_MPI");
  if (choice == "off") return false;
  if (!choice.empty()) throw InputError("JETPINN_MPI must be off, or unset");
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (!variable(size).empty()) return variable(size) != "1";
  }
  return !variable("PMIX_RANK").empty() && variable("SLURM_STEP_NUM_TASKS") != "1";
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
  if (!has_other_ranks()) return;
#ifdef JETPINN_MPI
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  world = communicator(MPI_COMM_WORLD);
  share_cores();
#else
  throw InputError(
      "this program was built without MPI; to run each task alone, set JETPINN_MPI=off");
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
