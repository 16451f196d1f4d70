// The Taylor rules in a kernel on Kokkos's default execution space. The CUDA check builds this file
// with nvcc, so that the rules cannot drift away from what a device can run.

#include <cmath>
#include <cstdio>

#include <Kokkos_Core.hpp>

#include "jets/plan.hpp"
#include "network/point_pass.hpp"

namespace {

using namespace jetpinn;

constexpr int points = 100;
constexpr int channels = max_order + 1;

/// For u = sin(2x + 0.3), writes u'''' and its derivative with respect to the bias.
struct Kernel {
  Kokkos::View<jets::Rule> rule;
  Kokkos::View<double**> results;

  KOKKOS_FUNCTION void operator()(int point) const {
    const std::array<double, 2> parameters{2, 0.3};
    const std::array<double, channels> x{0.01 * point, 1};
    const std::array<double, channels> adjoint{0, 0, 0, 0, 1};
    std::array<double, channels> z{};
    std::array<double, channels> value{};
    std::array<double, channels> slope{};
    network::affine_neuron({1, 1, 0}, parameters.data(), channels, x.data(), 0, z.data());
    network::activate_neuron<double>(rule(), Activation::sin, z.data(), value.data(), slope.data());
    jets::multiply_transposed<double>(rule(), slope.data(), adjoint.data(), z.data());
    results(point, 0) = value[max_order];
    results(point, 1) = z[0];
  }
};

double summed_error() {
  const Kernel kernel{Kokkos::View<jets::Rule>("jetpinn::rule"),
                      Kokkos::View<double**>("jetpinn::results", points, 2)};
  auto rule = Kokkos::create_mirror_view(kernel.rule);
  rule() = jets::Plan({Derivative{Partial{{max_order}}}}).rule();
  Kokkos::deep_copy(kernel.rule, rule);
  Kokkos::parallel_for("jetpinn::rules", points, kernel);
  auto results = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), kernel.results);
  double error = 0;
  for (int point = 0; point < points; ++point) {
    const double z = 0.02 * point + 0.3;
    error += std::abs(results(point, 0) - 16 * std::sin(z)) +
             std::abs(results(point, 1) - 16 * std::cos(z));
  }
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const double error = summed_error();
  std::printf("summed error %g\n", error);
  return error < 1e-11 ? 0 : 1;
}
