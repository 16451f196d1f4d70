#include "report/heat_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

namespace jetpinn::report {
namespace {

using Ramp = std::array<std::array<double, 3>, 5>;
constexpr Ramp one_hue{
    {{247, 249, 252}, {180, 212, 232}, {92, 160, 206}, {33, 98, 170}, {10, 40, 95}}};
constexpr Ramp two_hues{
    {{22, 72, 140}, {110, 170, 212}, {246, 245, 242}, {236, 150, 104}, {158, 32, 36}}};

std::string base64(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder =
      iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
  return std::string(Encoder(bytes.begin()), Encoder(bytes.end())) +
         std::string((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace

ColorScale::ColorScale(std::vector<double> values) {
  values.erase(
      std::remove_if(values.begin(), values.end(), [](double v) { return !std::isfinite(v); }),
      values.end());
  if (values.empty()) return;
  std::sort(values.begin(), values.end());
  lowest = values[values.size() / 500];
  highest = values[values.size() - 1 - values.size() / 500];
  diverging_ = std::min(-lowest, highest) > 0.1 * (highest - lowest);
  if (diverging_) lowest = -(highest = std::max(-lowest, highest));
  if (highest == lowest) highest += lowest == 0 ? 1 : std::abs(lowest);
}

std::string ColorScale::image(const std::vector<double>& values, int columns) const {
  const Ramp& ramp = diverging_ ? two_hues : one_hue;
  const int rows = static_cast<int>(values.size()) / columns;
  std::vector<unsigned char> pixels(4 * values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    const double at =
        std::clamp((values[i] - lowest) / (highest - lowest), 0.0, 0.9999) * (ramp.size() - 1);
    const auto stop = static_cast<std::size_t>(at);
    unsigned char* pixel = &pixels[4 * ((rows - 1 - i / columns) * columns + i % columns)];
    for (std::size_t c = 0; c < 3; ++c) {
      pixel[c] = static_cast<unsigned char>(
          ramp[stop][c] + (at - std::floor(at)) * (ramp[stop + 1][c] - ramp[stop][c]));
    }
    pixel[3] = 255;
  }
  std::string png;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
  };
  stbi_write_png_to_func(append, &png, columns, rows, 4, pixels.data(), 4 * columns);
  return "data:image/png;base64," + base64(png);
}

}  // namespace jetpinn::report
