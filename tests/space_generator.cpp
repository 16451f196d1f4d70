#include "space_generator.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include <fmt/format.h>

namespace {

/// Solutions are written in X, Y and Z, which run from 0 to 1, and problems in coordinates of any
/// scale. `A` is the fields' size, `w` the solution, and `L` and `H` the first two lengths.
class Workshop {
 public:
  explicit Workshop(int seed) : random_(static_cast<std::uint64_t>(seed)) {}

  void diffusion() {
    plane(true);
    solution(2);
    define("k", fmt::format("{}*(1 + {}*X*Y)", decades(-6, 6), between(0, 3)));
    define_fluxes();
    equation(fmt::format("qx_x + qy_y - {0}*k/L^2*u = fx_x + fy_y - {0}*k/L^2*w", decades(-1, 2)));
    for (const std::string& place : boundary_) any_condition(place);
  }

  /// The flux of g/k is continuous across the surface g = 0.
  void materials() {
    plane(false);
    const double contrast = decades(-3, 3);
    const double place = between(0.3, 0.7);
    std::string level = fmt::format("(X - {})", place);
    if (chance(0.6)) {
      level = chance(0.5)
                  ? fmt::format("({}^2 - (X - {})^2 - (Y - 0.47)^2)", between(0.1, 0.25), place)
                  : fmt::format("(X - {} + {}*(Y - 0.5))", place, between(-0.5, 0.5));
    }
    define("k", fmt::format("1 + ({} - 1)*step{}", contrast, level));
    define("g", fmt::format("A*{}*(2 + {})", level, wave(2)));
    define("w", "A + g/k");
    define("qx", "k*u_x");
    define("qy", "k*u_y");
    equation("qx_x + qy_y = g_xx + g_yy");
    for (const std::string& side : boundary_) condition(side, "u = w");
  }

  void transport() {
    plane(true);
    solution(2);
    equation(fmt::format("({0}*(u_x - w_x) + {1}*(u_y - w_y))/L = u_xx + u_yy - w_xx - w_yy",
                         decades(0, 3), between(-30, 30)));
    for (const std::string& place : boundary_) condition(place, "u = w");
  }

  void nonlinear() {
    plane(true);
    solution(2, false);
    define("qx", "(1 + (u/A)^2)*u_x");
    define("qy", "(1 + (u/A)^2)*u_y");
    define("fx", "(1 + (w/A)^2)*w_x");
    define("fy", "(1 + (w/A)^2)*w_y");
    equation(fmt::format("qx_x + qy_y - fx_x - fy_y = {}*(u^3 - w^3)/(A*L)^2", decades(-1, 1)));
    // With a slope given, the flux would grow with u, and there could be several solutions.
    for (const std::string& place : boundary_) {
      condition(place,
                conditions_.empty() || chance(0.5) ? "u = w" : "qx*n_x + qy*n_y = fx*n_x + fy*n_y");
    }
  }

  void evolution() {
    line_and_time();
    solution(2, false);
    const double diffusivity = decades(-2.5, 0);
    const bool steepens = chance(0.5);
    equation(fmt::format("H*(u_t - w_t) + {}*L*(u*u_x - w*w_x)/A = {}*L^2*(u_xx - w_xx)",
                         steepens ? between(0.05, 0.3) : 0, diffusivity));
    condition("t = 0", "u = w");
    for (const std::string& place : boundary_)
      steepens ? condition(place, "u = w") : any_condition(place);
  }

  void waves() {
    line_and_time();
    solution(2);
    equation(fmt::format("H^2*(u_tt - w_tt) = {}*L^2*(u_xx - w_xx)", decades(-0.5, 1)));
    condition("t = 0", "u = w", "u_t = w_t");
    for (const std::string& place : boundary_)
      condition(place, chance(0.5) ? "u = w" : "u_x = w_x");
  }

  void flow() {
    plane(true);
    fields_ = R"("u", "v", "p")";
    define("psi", fmt::format("A*L*({} + Y)", wave(2)));
    define("w", "psi_y");
    define("z", "-psi_x");
    define("mu", fmt::format("{}", decades(-5, 3)));
    define("rho", fmt::format("{}*mu/(A*L)", between(0, 3)));
    define("q", "mu*A/L*10*" + wave(2));
    equation("rho*(u*u_x + v*u_y - w*w_x - z*w_y) + p_x - q_x = mu*(u_xx + u_yy - w_xx - w_yy)");
    equation("rho*(u*v_x + v*v_y - w*z_x - z*z_y) + p_y - q_y = mu*(v_xx + v_yy - z_xx - z_yy)");
    equation("u_x + v_y = 0");
    for (const std::string& place : boundary_) condition(place, "u = w", "v = z");
    reference_ += "v = \"z\"\n";
  }

  void plate() {
    plane(chance(0.3));
    define("w", "A*" + wave(2));
    equation("u_xxxx + 2*u_xxyy + u_yyyy = w_xxxx + 2*w_xxyy + w_yyyy");
    for (const std::string& place : boundary_) condition(place, "u = w", "u_n = w_n");
  }

  void three_coordinates() {
    plane(false);
    const bool evolves = chance(0.5);
    const double span = evolves ? decades(-6, 6) : length_;
    domain_ += fmt::format("{} = [0, {}]\n", evolves ? "t" : "z", span);
    define("Z", fmt::format("{}/{}", evolves ? "t" : "z", span));
    define("w", "A*" + wave(3));
    tolerance_ = decades(-4, -2.5);
    equation(evolves ? fmt::format("{}*(u_t - w_t) = L^2*(u_xx + u_yy - w_xx - w_yy)",
                                   span * decades(0, 2))
                     : "u_xx + u_yy + u_zz = w_xx + w_yy + w_zz");
    for (const std::string& place : boundary_) any_condition(place);
    condition(evolves ? "t = 0" : "z = 0", "u = w");
    if (!evolves) any_condition(fmt::format("z = {}", span));
  }

  /// A source with no way out, a resonance, an open side, or an inflow with no condition.
  void ill_posed() {
    const int kind = pick(4);
    if (kind == 3) {
      line_and_time();
      solution(2, false);
      equation("H*(u_t - w_t) + L*((u/A + 2)*u_x - (w/A + 2)*w_x) = 0");
      return condition("t = 0", "u = w");
    }
    plane(kind == 0);
    solution(2);
    if (kind == 1) {
      equation(fmt::format("u_xx + u_yy + pi^2*({}^2/L^2 + 1/H^2)*u = 0", 1 + pick(4)));
    } else {
      equation(fmt::format("u_xx + u_yy = w_xx + w_yy + {}*A/L^2", between(0.3, 3)));
    }
    if (kind == 2) boundary_.erase(boundary_.begin() + pick(4));
    for (const std::string& place : boundary_)
      condition(place, std::array{"u_n = w_n", "u = 0", "u = w"}.at(kind));
  }

  [[nodiscard]] std::string file() const {
    return fmt::format(
        "fields = [{}]\nequations = [{}]\n[domain]\n{}[shapes]\n{}[constants]\nA = {}\nL = {}\nH = "
        "{}\n"
        "[definitions]\n{}{}[reference]\n{}[training]\nmethod = \"patches\"\ntolerance = {}\n",
        fields_, fmt::join(equations_, ", "), domain_, shapes_, amplitude_, length_, height_,
        definitions_, conditions_, reference_, tolerance_);
  }

 private:
  double between(double lowest, double highest) {
    constexpr int spare_bits = 11;
    return lowest + (highest - lowest) *
                        std::ldexp(static_cast<double>(random_() >> spare_bits), spare_bits - 64);
  }
  double decades(double lowest, double highest) { return std::pow(10, between(lowest, highest)); }
  bool chance(double probability) { return between(0, 1) < probability; }
  int pick(int count) { return static_cast<int>(between(0, count)); }

  void define(const std::string& name, const std::string& text) {
    definitions_ += fmt::format("{} = \"{}\"\n", name, text);
  }
  void define_fluxes() {
    for (const char* axis : {"x", "y"}) {
      define(fmt::format("q{}", axis), fmt::format("k*u_{}", axis));
      define(fmt::format("f{}", axis), fmt::format("k*w_{}", axis));
    }
  }
  void equation(const std::string& text) { equations_.push_back('"' + text + '"'); }
  void condition(const std::string& place, const std::string& first,
                 const std::string& second = "") {
    conditions_ += fmt::format("[[conditions]]\nat = \"{}\"\nhold = [\"{}\"{}]\n", place, first,
                               second.empty() ? "" : ", \"" + second + '"');
  }
  /// The first fixes the level.
  void any_condition(const std::string& place) {
    const int kind = conditions_.empty() ? 0 : pick(3);
    condition(place, kind == 0   ? "u = w"
                     : kind == 1 ? "u_n = w_n"
                                 : fmt::format("L*(u_n - w_n) = {}*(w - u)", decades(-1, 3)));
  }

  void first_coordinate() {
    origin_ = chance(0.3) ? length_ * between(-50, 50) : 0;
    domain_ = fmt::format("x = [{}, {}]\n", origin_, origin_ + length_);
    define("X", fmt::format("(x - {})/L", origin_));
    boundary_ = {fmt::format("x = {}", origin_), fmt::format("x = {}", origin_ + length_)};
  }

  void line_and_time() {
    first_coordinate();
    height_ = decades(-6, 6);
    domain_ += fmt::format("t = [0, {}]\n", height_);
    define("Y", "t/H");
  }

  void plane(bool may_have_shapes) {
    first_coordinate();
    height_ = length_ * decades(-0.5, 0.5);
    domain_ += fmt::format("y = [0, {}]\n", height_);
    define("Y", "y/H");
    boundary_.insert(boundary_.end(), {"y = 0", fmt::format("y = {}", height_)});
    const int kind = may_have_shapes ? pick(6) : 0;
    if (kind < 2) return;
    const auto point = [&](double x, double y) {
      const double across = origin_ + length_ * (x + between(-0.05, 0.05));
      return fmt::format("[{}, {}]", across, height_ * (y + between(-0.05, 0.05)));
    };
    const double radius = std::min(length_, height_) * (kind == 2 ? between(0.03, 0.35) : 0.44);
    const std::array corners{point(0.2, 0.25), point(0.8, 0.35), point(0.5, 0.8), point(1.2, 1.2)};
    const std::string centre = point(0.5, 0.5);
    shapes_ =
        kind < 4
            ? fmt::format("part = {{ disk = {{ center = {}, radius = {} }} }}\n", centre, radius)
        : kind == 4
            ? fmt::format("part = {{ polygon = [{}, {}, {}] }}\n", corners[0], corners[1],
                          corners[2])
            : fmt::format("part = {{ box = {{ min = {}, max = {} }} }}\n", centre, corners[3]);
    domain_ += kind == 3 ? "within = [\"part\"]\n" : "without = [\"part\"]\n";
    if (kind == 3) boundary_.clear();
    boundary_.emplace_back("part");
  }

  std::string wave(int dimension) {
    const std::array numbers{between(1, 7), between(-5, 5), between(0, 6), between(-3, 3)};
    return fmt::format("sin({}*X + {}*Y + {}{})", numbers[0], numbers[1], numbers[2],
                       dimension > 2 ? fmt::format(" + {}*Z", numbers[3]) : "");
  }

  /// A wave, perhaps on a far larger level, and perhaps with a front, a spot or a layer.
  void solution(int dimension, bool may_have_level = true) {
    const double width = decades(-2.2, -1);
    const std::array places{between(0.2, 0.8), between(0.2, 0.8)};
    const std::array features{
        std::string("0"),
        fmt::format("tanh((X - {} + {}*(Y - 0.5))/{})", places[0], places[1] - 0.5, 2 * width),
        fmt::format("exp(-((X - {})^2 + (Y - {})^2)/{}^2)", places[0], places[1], width),
        fmt::format("exp((X - 1)/{})", width / 10)};
    const std::string& feature = features.at(pick(4));
    const double level = may_have_level && chance(0.3) ? decades(1, 3) : 1;
    define("w", fmt::format("A*({} + {} + {})", level, wave(dimension), feature));
  }

  std::mt19937_64 random_;
  double amplitude_ = decades(-9, 9);
  double length_ = decades(-6, 4);
  double tolerance_ = decades(-7, -2.5);
  double height_ = 1;
  double origin_ = 0;
  std::string fields_ = R"("u")";
  std::string reference_ = "u = \"w\"\n";
  std::vector<std::string> equations_;
  std::vector<std::string> boundary_;
  std::string domain_, shapes_, definitions_, conditions_;
};

}  // namespace

Manufactured manufacture(int seed) {
  constexpr std::array<std::pair<const char*, void (Workshop::*)()>, 10> families{{
      {"diffusion", &Workshop::diffusion},
      {"materials", &Workshop::materials},
      {"transport", &Workshop::transport},
      {"nonlinear", &Workshop::nonlinear},
      {"evolution", &Workshop::evolution},
      {"waves", &Workshop::waves},
      {"flow", &Workshop::flow},
      {"plate", &Workshop::plate},
      {"three coordinates", &Workshop::three_coordinates},
      {"ill-posed", &Workshop::ill_posed},
  }};
  const auto& [name, make] = families.at(seed % families.size());
  Workshop workshop(seed);
  (workshop.*make)();
  return {name, workshop.file(), make != &Workshop::ill_posed};
}
