#include "predict_through_views.hpp"

#include "jetpinn/kokkos.hpp"

namespace {

template <class View>
std::vector<double> by_rows(const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  std::vector<double> values;
  for (int i = 0; i < host.extent_int(0); ++i) {
    for (int j = 0; j < host.extent_int(1); ++j) values.push_back(host(i, j));
  }
  return values;
}

}  // namespace

std::array<std::vector<double>, 2> predict_through_views(
    const jetpinn::Solution& solution, const std::vector<jetpinn::Field>& quantities,
    const jetpinn::Points& points) {
  const int count = static_cast<int>(points.size());
  const Kokkos::View<double**, Kokkos::LayoutRight> at("at", count, points.dimension);
  const auto host = Kokkos::create_mirror_view(at);
  std::copy(points.coordinates.begin(), points.coordinates.end(), host.data());
  Kokkos::deep_copy(at, host);

  const jetpinn::Predictor predictor(Kokkos::DefaultExecutionSpace(), solution, quantities);
  const Kokkos::View<double**, Kokkos::LayoutLeft> batched("batched", count, quantities.size());
  predictor(at, batched);
  const Kokkos::View<double**, Kokkos::LayoutRight> single("single", count, quantities.size());
  const auto handle = predictor.handle();
  Kokkos::parallel_for("each", count, KOKKOS_LAMBDA(int i) { handle(&at(i, 0), &single(i, 0)); });
  return {by_rows(batched), by_rows(single)};
}
