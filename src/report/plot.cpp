#include "report/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "report/heat_map.hpp"

namespace jetpinn::report {
namespace {

constexpr double width = 480;
constexpr double left = 68;
constexpr double top = 10;
constexpr std::array colors{"#1f66b0", "#d9622b", "#2a9160", "#222", "#8a55b5", "#b08a1a"};

/// Maps a range of values onto a stretch of the picture.
struct Axis {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double from = 0;
  double to = 1;

  void include(double value) {
    if (!std::isfinite(value)) return;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }

  void pad() {
    if (lowest > highest) lowest = highest = 0;
    const double margin = std::max(
        {0.04 * (highest - lowest), 1e-6 * std::abs(highest), highest == lowest ? 1e-3 : 0});
    lowest -= margin;
    highest += margin;
  }

  double operator()(double value) const {
    return from + (to - from) * (std::clamp(value, lowest, highest) - lowest) / (highest - lowest);
  }

  [[nodiscard]] std::vector<double> ticks(double least_step = 0) const {
    const double rough = (highest - lowest) / 6;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    const double step = std::max(least_step, decade * (rough > 5 * decade   ? 10
                                                       : rough > 2 * decade ? 5
                                                                            : 2));
    std::vector<double> values;
    for (int i = 0; i < 12; ++i) {
      const double value = (std::ceil(lowest / step) + i) * step + 0.0;
      if (value <= highest) values.push_back(value);
    }
    return values;
  }
};

class Canvas {
 public:
  explicit Canvas(const Plot& plot) : plot_(plot), is_map_(!plot.raster.values.empty()) {
    x_.from = left;
    x_.to = width - (is_map_ ? 78 : 14);
    y_.to = top;
    y_.from = top + 230;
    if (is_map_) {
      const Raster& raster = plot.raster;
      for (const double end : {raster.x.lower, raster.x.upper}) x_.include(end);
      for (const double end : {raster.y.lower, raster.y.upper}) y_.include(end);
      // True to shape, unless the coordinates plainly measure different things.
      const double aspect = raster.y.length() / raster.x.length();
      if (aspect > 0.3 && aspect < 1.2) y_.from = top + aspect * (x_.to - x_.from);
      return;
    }
    for (const Series& series : plot.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        x_.include(series.x[i]);
        for (const double side : {-1, 0, 1}) y_.include(height_of(series, i, side));
      }
    }
    x_.pad();
    y_.pad();
  }

  std::string svg() {
    if (is_map_) draw_map();
    draw_axes();
    for (const Series& series : plot_.series) draw(series);
    return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img">{}</svg>)", width, y_.from + 40,
                       text_);
  }

 private:
  [[nodiscard]] double height_of(const Series& series, std::size_t i, double side) const {
    const double value =
        series.y[i] + (series.width.empty() || side == 0 ? 0 : side * series.width[i]);
    return plot_.logarithmic ? std::log10(std::abs(value)) : value;
  }

  void label(double x, double y, const char* anchor, const std::string& text) {
    text_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                         escaped(text));
  }

  void draw_axes() {
    for (const double tick : x_.ticks())
      label(x_(tick), y_.from + 16, "middle", fmt::format("{:.7g}", tick));
    for (const double tick : y_.ticks(plot_.logarithmic ? 1 : 0)) {
      label(left - 6, y_(tick) + 4, "end",
            plot_.logarithmic ? fmt::format("1e{:.0f}", tick) : fmt::format("{:.7g}", tick));
      if (!is_map_)
        text_ +=
            fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#e8e8e8"/>)", left, y_(tick), x_.to);
    }
    text_ += fmt::format(R"(<path d="M{0} {1}H{2}V{3:.1f}H{0}Z" fill="none" stroke="#999"/>)", left,
                         top, x_.to, y_.from);
    label((x_.from + x_.to) / 2, y_.from + 34, "middle", plot_.x_label);
    text_ += R"svg(<g transform="rotate(-90)">)svg";
    label(-(y_.from + top) / 2, 11, "middle", plot_.y_label);
    text_ += "</g>";
  }

  void draw_map() {
    const ColorScale scale(plot_.raster.values);
    const auto image = [&](double x, double breadth, const std::string& url) {
      text_ += fmt::format(
          R"(<image x="{}" y="{}" width="{}" height="{:.1f}" preserveAspectRatio="none" href="{}"/>)",
          x, top, breadth, y_.from - top, url);
    };
    image(left, x_.to - left, scale.image(plot_.raster.values, plot_.raster.columns));
    image(x_.to + 8, 10, scale.image(evenly_spaced(scale.lowest, scale.highest, 64), 1));
    const Axis bar{scale.lowest, scale.highest, y_.from, top};
    for (const double tick : bar.ticks())
      label(x_.to + 22, bar(tick) + 4, "start", fmt::format("{:.4g}", tick));
  }

  void draw(const Series& series) {
    using Style = Series::Style;
    std::string path;
    bool drawing = false;
    const auto reach = [&](std::size_t i, double side) {
      const double y = height_of(series, i, side);
      if (!std::isnan(y))
        path += fmt::format("{}{:.1f} {:.1f}", drawing ? 'L' : 'M', x_(series.x[i]), y_(y));
      if (series.style == Style::dots && !std::isnan(y)) path += "h0";
      drawing = !std::isnan(y) && series.style != Style::dots;
    };
    const bool is_band = series.style == Style::band;
    for (std::size_t i = 0; i < series.x.size(); ++i) reach(i, is_band ? 1 : 0);
    for (std::size_t i = series.x.size(); is_band && i-- > 0;) reach(i, -1);
    constexpr std::array classes{"line", "dots", "band"};
    text_ += fmt::format(R"(<path class="{}{}" color="{}" d="{}"/>)",
                         classes.at(static_cast<std::size_t>(series.style)),
                         series.x.size() > 200 ? " many" : "",
                         colors.at(series.color % colors.size()), path);
  }

  const Plot& plot_;
  bool is_map_;
  Axis x_, y_;
  std::string text_;
};

}  // namespace

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    result += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string Plot::figure() const {
  std::string legend;
  for (const Series& entry : series) {
    constexpr std::array marks{"━", "●", "▒"};
    if (entry.label.empty()) continue;
    legend += fmt::format(R"(<span><b style="color:{}">{}</b> {}</span>)",
                          colors.at(entry.color % colors.size()),
                          marks.at(static_cast<std::size_t>(entry.style)), escaped(entry.label));
  }
  return fmt::format("<figure><figcaption><strong>{}</strong>{}</figcaption>{}</figure>\n",
                     escaped(title), legend, Canvas(*this).svg());
}

}  // namespace jetpinn::report
