#include "generator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include <fmt/format.h>

namespace {

using Real = long double;
const Real real_pi = std::acos(Real(-1));

/// Each family states its problem for v(s) with s in [0, 1]. The file has x = origin + span·s and
/// u = level + unit·v, and names the derivatives of v as v1 to v4.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {
    span_ = chance(0.7) ? power_of_two(-20, 24) : 1;
    origin_ = chance(0.3) ? span_ * power_of_two(-2, 10) * (chance(0.5) ? 1 : -1) : 0;
    unit_ = chance(0.7) ? logarithmic(1e-9, 1e9) : 1;
    level_ = chance(0.3) ? unit_ * logarithmic(0.1, 1e3) : 0;
  }

  Generated run() {
    using Family = void (Generator::*)();
    const std::array<std::pair<const char*, Family>, 12> families{
        {{"wall", &Generator::wall},
         {"pulse", &Generator::pulse},
         {"stiff", &Generator::stiff},
         {"boundary layer", &Generator::boundary_layer},
         {"oscillator", &Generator::oscillator},
         {"beam", &Generator::beam},
         {"logistic", &Generator::logistic},
         {"inner layer", &Generator::inner_layer},
         {"chain", &Generator::chain},
         {"algebraic", &Generator::algebraic},
         {"input", &Generator::input},
         {"doses", &Generator::doses}}};
    const auto& [name, family] = families[whole(0, families.size() - 1)];
    result_.family = name;
    (this->*family)();
    change_conditions();
    write();
    for (int i = 0; i < 200; ++i) result_.places.push_back(x(uniform(0, 1)));
    result_.truth = [v = v_, origin = origin_, span = span_, level = level_,
                     unit = unit_](double at) {
      return static_cast<double>(level + unit * v((Real(at) - origin) / span));
    };
    return result_;
  }

 private:
  bool chance(double p) { return uniform(0, 1) < p; }
  double uniform(double a, double b) {
    return a + (b - a) * 0x1p-53 * static_cast<double>(random_() >> 11);
  }
  double logarithmic(double a, double b) { return std::exp(uniform(std::log(a), std::log(b))); }
  int whole(int a, int b) { return a + static_cast<int>(random_() % (b - a + 1)); }
  double power_of_two(int a, int b) { return std::ldexp(1, whole(a, b)); }
  [[nodiscard]] double x(double s) const { return origin_ + span_ * s; }

  /// A place that x holds exactly, with points around it at the feature's width.
  double feature(double a, double b, double width) {
    const double s = (x(uniform(a, b)) - origin_) / span_;
    watch(s, width);
    return s;
  }
  void watch(double s, double width) {
    for (const double distance : {-7.0, -2.0, -0.6, 0.4, 1.0, 3.0, 9.0}) {
      const double near = s + distance * width;
      if (near >= 0 && near <= 1) result_.places.push_back(x(near));
    }
  }
  void hold(double s, const std::string& what, Real value) {
    conditions_.emplace_back(s, fmt::format("{} = {}", what, static_cast<double>(value)));
  }

  /// 0 before the place and 1 after it, in one of the ways that people write that.
  std::string jump(double at, bool may_be_steep) {
    const std::string z = fmt::format("(s - {})", at);
    switch (whole(0, may_be_steep ? 8 : 5)) {
      case 0:
        return fmt::format("step{}", z);
      case 1:
        return fmt::format("(1 + sign{})/2", z);
      case 2:
        return fmt::format("(1 + {0}/abs{0})/2", z);
      case 3:
        return fmt::format("(1 + floor{})", z);
      case 4:
        return fmt::format("(1 - step({} - s))", at);
      case 5:
        shapes_ += fmt::format("part{0} = {{ box = {{ min = [{1}], max = [{2}] }} }}\n",
                               ++shape_count_, x(at), x(2));
        return fmt::format("inside(part{})", shape_count_);
      case 6:
        return fmt::format("min(1, max(0, 0.5 + 1e15*{}))", z);
      case 7:
        return fmt::format("(1 + tanh(1e15*{}))/2", z);
      default:
        return fmt::format("1/(1 + exp(-1e15*{}))", z);
    }
  }

  void wall() {
    const int form = whole(0, 2);
    std::vector<double> edges{0};
    std::vector<double> conductivities{logarithmic(1e-2, 1e2)};
    std::string k = fmt::format("{}", conductivities[0]);
    for (int i = 0, layers = whole(1, 5); i < layers; ++i) {
      edges.push_back(feature((i + 0.05) / layers, (i + 0.95) / layers, 1e-6));
      const double change = logarithmic(1e-2, 1e2) - conductivities.back();
      conductivities.push_back(conductivities.back() + change);
      k += fmt::format(" + {}*{}", change, jump(edges.back(), form < 2));
    }
    edges.push_back(1);
    definitions_ += fmt::format("k = \"{}\"\nflux = \"k*v1\"\n", k);
    if (form == 0) equations_ = {"flux_x = 0"};
    if (form == 1) equations_ = {"q = flux", "q_x = 0"};
    if (form == 1) fields_ += ", \"q\"";
    if (form == 2) equations_ = {"k*v2 + span*k_x*v1 = 0"};
    v_ = [=](Real s) {
      Real resistance = 0;
      for (std::size_t i = 0; i + 1 < edges.size(); ++i)
        resistance += (std::clamp<Real>(s, edges[i], edges[i + 1]) - edges[i]) / conductivities[i];
      return resistance;
    };
    hold(0, "v", 0);
    chance(0.5) ? hold(1, "v", v_(1)) : hold(1, "flux", 1);
  }

  void pulse() {
    const double width = logarithmic(1e-8, 3e-2);
    const double at = feature(0.2, 0.8, width);
    const double height = logarithmic(1e-3, 1e3);
    const double first = chance(0.5) ? 1 : 0;
    const std::string z = fmt::format("((s - {})/{})", at, width);
    const std::array<std::pair<std::string, Real (*)(Real)>, 5> shapes{
        {{fmt::format("exp(-{}^2)/sqrt(pi)", z), [](Real y) { return std::erf(y) / 2; }},
         {fmt::format("1/(1 + {}^2)/pi", z), [](Real y) { return std::atan(y) / real_pi; }},
         {fmt::format("0.5/cosh{}^2", z), [](Real y) { return std::tanh(y) / 2; }},
         {fmt::format("step(1 - abs{})/2", z),
          [](Real y) { return std::clamp<Real>(y, -1, 1) / 2; }},
         {fmt::format("max(0, 1 - abs{})", z), [](Real y) {
            y = std::clamp<Real>(y, -1, 1);
            return y - y * std::abs(y) / 2;
          }}}};
    const auto& [shape, integral] = shapes[whole(0, shapes.size() - 1)];
    const double rate = uniform(-2, 5);
    equations_ = {fmt::format("v1 = -{0}*v + {1}*exp(-{0}*s)*{2}/{3}", rate, height, shape, width)};
    v_ = [=, integral = integral](Real s) {
      return std::exp(-rate * s) *
             (first + height * (integral((s - at) / width) - integral(-Real(at) / width)));
    };
    hold(0, "v", first);
  }

  void stiff() {
    const double rate = logarithmic(1, 1e9);
    const double wave = uniform(1, 60);
    const double excess = chance(0.7) ? uniform(-2, 2) : 0;
    watch(0, 1 / rate);
    equations_ = {fmt::format("v1 = -{0}*(v - cos({1}*s)) - {1}*sin({1}*s)", rate, wave)};
    v_ = [=](Real s) { return std::cos(wave * s) + excess * std::exp(-rate * s); };
    hold(0, "v", v_(0));
  }

  void boundary_layer() {
    const double width = logarithmic(1e-8, 0.3);
    const int form = whole(0, 2);
    watch(0, width);
    watch(1, width);
    const Real whole_line = std::expm1(-1 / Real(width));
    equations_ = {form == 2 ? fmt::format("{}^2*v2 = v - s", width)
                            : fmt::format("{}*v2 {} v1 = 1", width, form == 0 ? '+' : '-')};
    v_ = [=](Real s) {
      if (form == 2) return s + std::exp(-s / width) - 2 * std::exp((s - 1) / width);
      return form == 0 ? s + std::expm1(-s / width) / whole_line
                       : -s + std::expm1((s - 1) / width) / whole_line;
    };
    hold(0, "v", v_(0));
    hold(1, "v", v_(1));
  }

  void oscillator() {
    const double wave = logarithmic(1, 3000);
    const double decay = chance(0.5) ? logarithmic(0.1, 10) : 0;
    const double at = feature(0.1, 0.9, 0.1 / wave);
    const double kick = chance(0.5) ? uniform(-2, 2) : 0;
    equations_ = {fmt::format("v2 + 2*{0}*v1 + ({0}^2 + {1}^2)*v = {2}*{1}*delta(s - {3})", decay,
                              wave, kick, at)};
    v_ = [=](Real s) {
      return std::exp(-decay * s) * std::cos(wave * s) +
             (s < at ? 0 : kick * std::exp(-decay * (s - at)) * std::sin(wave * (s - at)));
    };
    hold(0, "v", 1);
    hold(0, "v1", -decay);
  }

  void beam() {
    std::vector<std::pair<double, double>> loads;
    std::string load = "0";
    for (int i = whole(1, 4); i > 0; --i) {
      const auto [at, force] = loads.emplace_back(feature(0.05, 0.95, 1e-3), uniform(0.2, 3));
      load += fmt::format(" + {}*delta(s - {})", force, at);
    }
    const bool clamped = chance(0.5);
    equations_ = {"v4 = " + load};
    v_ = [=](Real s) {
      Real sum = 0;
      for (const auto& [at, force] : loads) {
        const Real rest = 1 - Real(at);
        sum += force * std::pow(std::max<Real>(s - at, 0), 3) / 6;
        sum +=
            force * s * (clamped ? s * (3 * Real(at) - s) : rest * (1 - rest * rest - s * s)) / 6;
      }
      return sum;
    };
    hold(0, "v", 0);
    hold(0, clamped ? "v1" : "v2", 0);
    hold(1, "v2", 0);
    hold(1, clamped ? "v3" : "v", 0);
  }

  void logistic() {
    const double rate = logarithmic(1, 300);
    const double seed =
        level_ == 0 ? logarithmic(std::max(1e-20, std::exp(-rate)), 0.5) : uniform(0.01, 0.5);
    equations_ = {fmt::format("v1 = {}*v*(1 - v)", rate)};
    v_ = [=](Real s) { return 1 / (1 + (1 / Real(seed) - 1) * std::exp(-rate * s)); };
    watch(-std::log(seed) / rate, 1 / rate);
    hold(0, "v", seed);
  }

  /// The source is manufactured from the answer.
  void inner_layer() {
    const double width = logarithmic(1e-4, 0.3);
    const double at = feature(0.2, 0.8, width);
    const double strength = logarithmic(0.1, 100);
    definitions_ += fmt::format("g = \"tanh((s - {})/{}) + s\"\n", at, width);
    equations_ = {fmt::format("v2 - {0}*(v + v^3) = span^2*g_xx - {0}*(g + g^3)", strength)};
    v_ = [=](Real s) { return std::tanh((s - at) / width) + s; };
    hold(0, "v", v_(0));
    hold(1, "v", v_(1));
  }

  void chain() {
    const int count = whole(1, 30);
    const double rate = count * logarithmic(1, 30);
    const auto name = [&](int i) { return i == count ? std::string("v") : fmt::format("c{}", i); };
    for (int i = 0; i <= count; ++i) {
      equations_.push_back(
          fmt::format("span*{0}_x = {1}*({2} - {0})", name(i), rate, i > 0 ? name(i - 1) : "0"));
      if (i < count) fields_ += fmt::format(", \"{}\"", name(i));
      hold(0, name(i), i == 0 ? 1 : 0);
    }
    v_ = [=](Real s) {
      return std::pow(rate * s, count) * std::exp(-rate * s) / std::tgamma(Real(count + 1));
    };
    watch(count / rate, 0.1 * count / rate);
  }

  void algebraic() {
    const double rate = logarithmic(0.1, 30);
    const double wave = uniform(1, 30);
    fields_ += ", \"w\"";
    definitions_ += fmt::format("g = \"exp(-{}*s) + sin({}*s)\"\n", rate, wave);
    equations_ = {
        fmt::format("v1 = -{0}*w + {0}*sin({1}*s) + {1}*cos({1}*s) + 0.5*(g - v)", rate, wave),
        "w + w^3 = v + g^3"};
    v_ = [=](Real s) { return std::exp(-rate * s) + std::sin(wave * s); };
    hold(0, "v", 1);
  }

  void input() {
    const bool held = chance(0.5);
    std::vector<std::pair<double, double>> samples;
    std::string table = "x,q\n";
    for (int i = 0, count = whole(3, 400); i <= count; ++i) {
      const double at = i == 0 || i == count
                            ? std::min(i, 1)
                            : (x((i + uniform(-0.4, 0.4)) / count) - origin_) / span_;
      samples.emplace_back(at, chance(0.1) || i == 1 ? logarithmic(0.1, 100) : 0);
      table += fmt::format("{:.17e},{:.17e}\n", x(at), samples.back().second);
    }
    result_.files["q.csv"] = table;
    more_ =
        fmt::format("inputs.q = {{ file = \"q.csv\", along = \"x\", interpolation = \"{}\" }}\n",
                    held ? "hold" : "linear");
    equations_ = {"v1 = q"};
    v_ = [=](Real s) {
      Real sum = 0;
      for (std::size_t i = 0; i + 1 < samples.size() && samples[i].first < s; ++i) {
        const Real width = Real(samples[i + 1].first) - samples[i].first;
        const Real part = std::min(s - samples[i].first, width);
        const Real slope = held ? 0 : (samples[i + 1].second - samples[i].second) / width;
        sum += part * (samples[i].second + slope * part / 2);
      }
      return sum;
    };
    hold(0, "v", 0);
  }

  void doses() {
    const double rate = logarithmic(0.1, 1e4);
    std::vector<std::pair<double, double>> doses;
    std::string table = "x,amount\n";
    for (int i = whole(1, 40); i > 0; --i) {
      const auto [at, amount] = doses.emplace_back(feature(0.01, 1, 1e-5), logarithmic(0.1, 10));
      table += fmt::format("{:.17e},{:.17e}\n", x(at), amount);
    }
    result_.files["doses.csv"] = table;
    more_ =
        "events = [{ file = \"doses.csv\", values = { dose = \"amount\" }, set = { u = \"u + "
        "unit*dose\" } }]\n";
    equations_ = {fmt::format("v1 = -{}*v", rate)};
    v_ = [=](Real s) {
      Real sum = std::exp(-rate * s);
      for (const auto& [at, amount] : doses)
        sum += s < at ? 0 : amount * std::exp(-rate * (s - at));
      return sum;
    };
    hold(0, "v", 1);
  }

  void change_conditions() {
    const double draw = uniform(0, 1);
    if (draw < 0.1) {
      conditions_.erase(conditions_.begin() + whole(0, static_cast<int>(conditions_.size()) - 1));
      result_.posed = Generated::Posed::with_a_condition_missing;
    } else if (draw < 0.3) {
      const double at = feature(0.3, 1, 1e-2);
      Real largest = 0;
      for (int i = 0; i <= 2000; ++i) largest = std::max(largest, std::abs(v_(i / 2000.0)));
      const bool wrong = draw < 0.2;
      hold(at, "v", v_(at) + (wrong ? uniform(0.05, 1) * largest : 0));
      if (wrong) result_.posed = Generated::Posed::with_a_contradiction;
    }
  }

  void write() {
    std::string text = fmt::format(
        "fields = [{}]\nequations = [\"{}\"]\ndomain = {{ x = [{:.17e}, {:.17e}] }}\n{}", fields_,
        fmt::join(equations_, "\", \""), x(0), x(1), more_);
    for (const auto& [at, relation] : conditions_)
      text += fmt::format("[[conditions]]\nat = \"x = {}\"\nhold = [\"{}\"]\n", x(at), relation);
    text += fmt::format(
        "[constants]\norigin = {:.17e}\nspan = {:.17e}\nlevel = {:.17e}\nunit = "
        "{:.17e}\n[shapes]\n{}"
        "[definitions]\ns = \"(x - origin)/span\"\nv = \"(u - level)/unit\"\nv1 = "
        "\"span*u_x/unit\"\n"
        "v2 = \"span^2*u_xx/unit\"\nv3 = \"span^3*u_xxx/unit\"\nv4 = \"span^4*u_xxxx/unit\"\n{}",
        origin_, span_, level_, unit_, shapes_, definitions_);
    result_.files["problem.toml"] = text;
  }

  std::mt19937_64 random_;
  double span_, origin_, unit_, level_;
  std::string fields_ = "\"u\"";
  std::string definitions_, shapes_, more_;
  int shape_count_ = 0;
  std::vector<std::string> equations_;
  std::vector<std::pair<double, std::string>> conditions_;
  std::function<Real(Real)> v_;
  Generated result_;
};

}  // namespace

Generated generate(std::uint64_t seed) {
  return Generator(seed).run();
}
