// Prints the first field of a saved model, and its slope, along the first coordinate. It links
// jetpinn::inference, which needs no Ceres.

#include <cstdio>

#include <jetpinn/kokkos.hpp>
#include <jetpinn/output.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const jetpinn::SavedModel model = jetpinn::load_model(argc > 1 ? argv[1] : "model.safetensors");
  const auto& ranges = model.solution.declarations().domain.ranges;
  constexpr int count = 5;
  const Kokkos::View<double**> points("points", count, ranges.size());
  const Kokkos::View<double**> results("results", count, 2);
  const auto at = Kokkos::create_mirror_view(points);
  for (int i = 0; i < count; ++i) {
    for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
      at(i, axis) =
          ranges[axis].lower + ranges[axis].length() * (axis > 0 ? 0.5 : i / (count - 1.0));
    }
  }
  Kokkos::deep_copy(points, at);

  const jetpinn::Field u{0};
  const jetpinn::Predictor predict(Kokkos::DefaultExecutionSpace(), model.solution, {u, u.d({0})});
  predict(points, results);

  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), results);
  for (int i = 0; i < count; ++i) std::printf("%g %.5g %.5g\n", at(i, 0), found(i, 0), found(i, 1));
}
