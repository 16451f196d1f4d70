#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <mpi.h>

#include "jetpinn/placement.hpp"

namespace jetpinn {

/// For `Placement::ranks`. Only collectives are used, so your own messages on `comm` are safe. It
/// must stay valid while the result is in use.
inline std::shared_ptr<const Communicator> communicator(MPI_Comm comm) {
  class Mpi final : public Communicator {
   public:
    explicit Mpi(MPI_Comm given) : comm_(given) {
      check(MPI_Comm_rank(comm_, &rank_));
      check(MPI_Comm_size(comm_, &size_));
    }

    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return size_; }
    void sum(double* values, std::ptrdiff_t count) const override {
      constexpr std::ptrdiff_t longest = 1 << 27;
      for (std::ptrdiff_t first = 0; first < count; first += longest) {
        const auto length = static_cast<int>(std::min(longest, count - first));
        check(MPI_Allreduce(MPI_IN_PLACE, values + first, length, MPI_DOUBLE, MPI_SUM, comm_));
      }
    }

   private:
    static void check(int status) {
      if (status != MPI_SUCCESS) throw std::runtime_error("an MPI call failed");
    }

    MPI_Comm comm_;
    int rank_ = 0;
    int size_ = 1;
  };
  return std::make_shared<Mpi>(comm);
}

}  // namespace jetpinn
