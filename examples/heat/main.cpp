// An MPI and Kokkos heat solver that hands its readings to jetpinn, gets the diffusivity back, and
// then reads the fitted field in a kernel of its own.

#include <cstdio>

#include <mpi.h>
#include <Kokkos_Core.hpp>
#include <jetpinn/kokkos.hpp>
#include <jetpinn/mpi.hpp>

#include "fit.hpp"

constexpr int cells = 240;
constexpr int steps = 20'000;
constexpr double diffusivity = 0.3;
constexpr double width = 1.0 / cells;

/// One rank's cells of the rod, with a ghost cell at each end.
struct Rod {
  int rank;
  int ranks;
  int first = cells * rank / ranks;
  int count = cells * (rank + 1) / ranks - first;
  Kokkos::View<double*> level{"level", static_cast<std::size_t>(count) + 2};
  Kokkos::View<double*> next{"next", static_cast<std::size_t>(count) + 2};

  [[nodiscard]] KOKKOS_FUNCTION double position(int i) const { return (first + i - 0.5) * width; }
};

void advance(Rod& rod) {
  auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), rod.level);
  const int left = rod.rank > 0 ? rod.rank - 1 : MPI_PROC_NULL;
  const int right = rod.rank + 1 < rod.ranks ? rod.rank + 1 : MPI_PROC_NULL;
  // Where no neighbour overwrites them, these ghosts hold the ends at 0.
  host(0) = -host(1);
  host(rod.count + 1) = -host(rod.count);
  MPI_Sendrecv(&host(1), 1, MPI_DOUBLE, left, 0, &host(rod.count + 1), 1, MPI_DOUBLE, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&host(rod.count), 1, MPI_DOUBLE, right, 0, &host(0), 1, MPI_DOUBLE, left, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  Kokkos::deep_copy(rod.level, host);
  constexpr double courant = diffusivity * duration / steps / (width * width);
  Kokkos::parallel_for(
      "step", Kokkos::RangePolicy<>(1, rod.count + 1), KOKKOS_LAMBDA(int i) {
        rod.next(i) =
            rod.level(i) + courant * (rod.level(i - 1) - 2 * rod.level(i) + rod.level(i + 1));
      });
  std::swap(rod.level, rod.next);
}

/// Runs the simulation, and returns what this rank's probes read.
jetpinn::Readings simulate(Rod& rod) {
  Kokkos::parallel_for(
      "start", rod.count + 2, KOKKOS_LAMBDA(int i) { rod.level(i) = sin(M_PI * rod.position(i)); });
  jetpinn::Readings readings;
  readings.points.dimension = 2;
  for (int step = 1; step <= steps; ++step) {
    advance(rod);
    if (step % (steps / 10) != 0) continue;
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), rod.level);
    for (int i = 1; i <= rod.count; ++i) {
      if ((rod.first + i) % 50 != 0) continue;
      readings.points.coordinates.push_back(rod.position(i));
      readings.points.coordinates.push_back(duration * step / steps);
      readings.values.push_back(host(i));
    }
  }
  return readings;
}

double squared_gap(const Rod& rod, const jetpinn::Solution& solution) {
  const jetpinn::Predictor predictor(Kokkos::DefaultExecutionSpace(), solution,
                                     {jetpinn::Field{0}});
  const auto fitted = predictor.handle();
  double own = 0;
  Kokkos::parallel_reduce(
      "compare", Kokkos::RangePolicy<>(1, rod.count + 1),
      KOKKOS_LAMBDA(int i, double& sum) {
        const double point[] = {rod.position(i), duration};
        double level = 0;
        fitted(point, &level);
        sum += (level - rod.level(i)) * (level - rod.level(i)) / cells;
      },
      own);
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    jetpinn::Options options;
    const auto ranks = options.placement.ranks = jetpinn::communicator(MPI_COMM_WORLD);
    Rod rod{ranks->rank(), ranks->size()};
    const jetpinn::Summary summary = fit_diffusivity(gather(ranks, simulate(rod)), options);
    const double gap = std::sqrt(squared_gap(rod, summary.solution));
    if (rod.rank == 0) {
      std::printf("%s: k = %.5f, and the fit is %.1e from the last step\n", name(summary.verdict),
                  summary["k"].value, gap);
    }
  }
  MPI_Finalize();
}
