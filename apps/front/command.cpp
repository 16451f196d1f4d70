#include "front/command.hpp"

#include <atomic>
#include <charconv>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "front/launch.hpp"
#include "front/progress.hpp"
#include "jetpinn/error.hpp"
#include "jetpinn/runtime.hpp"
#include "jetpinn/solve.hpp"

namespace jetpinn::front {
namespace {

constexpr int not_converged_status = 1;
constexpr int bad_input_status = 2;

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + (text.rfind('+', 0) == 0), end, value);
  return stop == end && error == std::errc() ? std::optional(value) : std::nullopt;
}

void add_setting(const std::string& text, Flags& flags) {
  const std::size_t equals = text.find('=');
  const auto value =
      equals == std::string::npos ? std::nullopt : parse<double>(text.substr(equals + 1));
  if (equals == 0 || !value || !std::isfinite(*value)) {
    throw InputError(fmt::format("--set {}: expected NAME=VALUE with a finite number", text));
  }
  flags.settings[text.substr(0, equals)] = *value;
}

template <class Value>
void add_choice(CLI::App& app, const std::string& flag, const std::map<std::string, Value>& choices,
                std::optional<Value>& target, const std::string& help) {
  app.add_option_function<std::string>(
         flag, [&target, choices](const std::string& name) { target = choices.at(name); }, help)
      ->check(CLI::IsMember(choices));
}

using Clock = std::chrono::steady_clock;

constexpr Clock::time_point never = Clock::time_point::max();
std::atomic<Clock::time_point> stop_requested = never;

/// A later signal ends the program at once. Launchers such as `timeout` deliver the first twice.
extern "C" void request_stop(int signal) {
  Clock::time_point first = never;
  if (stop_requested.compare_exchange_strong(first, Clock::now())) return;
  if (Clock::now() - first < std::chrono::milliseconds(500)) return;
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

Summary solve_with_progress(const Study& study, const std::optional<OutputFolder>& folder) {
  constexpr std::chrono::seconds between_checkpoints(2);
  ProgressLine line(study.problem);
  Clock::time_point due = Clock::now();
  Options options = study.options;
  options.progress = [&](const Progress& progress) {
    if (!is_first_rank()) return stop_requested.load() == never;
    line.show(progress);
    if (folder && Clock::now() >= due) {
      folder->checkpoint(progress.snapshot(), progress.iteration);
      due = Clock::now() + between_checkpoints;
    }
    return stop_requested.load() == never;
  };
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, request_stop));
  return solve(study.problem, options);
}

}  // namespace

void add_settings(CLI::App& app, Flags& flags) {
  app.add_option_function<std::vector<std::string>>(
         "--set",
         [&](const std::vector<std::string>& texts) {
           for (const std::string& text : texts) add_setting(text, flags);
         },
         "Change a constant, or an unknown's start. Repeatable")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_flags(CLI::App& app, Flags& flags) {
  add_settings(app, flags);
  add_choice(
      app, "--method",
      {{"auto", Method::automatic}, {"network", Method::network}, {"patches", Method::patches}},
      flags.method, "The forward solver; auto takes patches where they can solve the problem");
  app.add_option_function<std::string>(
         "--optimizer", [&](const std::string& text) { flags.stages = parse_stages(text); },
         "For example adam:3000,lbfgs:2000; the default is adam,lbfgs,gauss-newton")
      ->type_name("STAGES");
  add_choice(app, "--gradient",
             {{"adjoint", GradientMode::adjoint}, {"forward", GradientMode::forward}},
             flags.gradient, "How parameter gradients are made (default adjoint)");
  add_choice(app, "--precision",
             {{"float32", Precision::float32},
              {"float64", Precision::float64},
              {"mixed", Precision::mixed}},
             flags.precision, "Default mixed: Adam in float32, the rest in float64");
  add_choice(app, "--device", {{"host", Device::host}, {"cuda", Device::accelerator}}, flags.device,
             "By default, the GPU gets the work that repays it, if this build has CUDA");
  app.add_option_function<std::string>(
         "--seed",
         [&](const std::string& text) {
           flags.seed = parse<std::uint64_t>(text);
           if (!flags.seed)
             throw InputError("--seed " + text + ": expected a whole number from 0 up");
         },
         "For weights, points and synthetic noise (default 0)")
      ->type_name("N");
  CLI::Option* out = app.add_option_function<std::string>(
                            "--out", [&](const std::string& folder) { flags.out = folder; },
                            "Write the report, tables and model here")
                         ->type_name("DIR");
  app.add_flag("--resume", flags.resume, "Go on from the checkpoint in --out")->needs(out);
  app.add_flag("--json", flags.json, "Print the summary as JSON, and nothing else");
}

int run(Study study, const Flags& flags) {
  Options& options = study.options;
  const bool network_flags = flags.stages || flags.gradient || flags.precision || !options.scale;
  if (network_flags && flags.method == Method::patches) {
    throw InputError(
        "--method patches: --optimizer, --gradient, --precision and --recipe lab are for the "
        "network");
  }
  options.method = network_flags ? Method::network : flags.method.value_or(options.method);
  options.stages = flags.stages.value_or(options.stages);
  options.gradient = flags.gradient.value_or(options.gradient);
  options.precision = flags.precision.value_or(options.precision);
  options.seed = flags.seed.value_or(options.seed);
  if (flags.device == Device::accelerator && !has_cuda()) {
    throw InputError("--device cuda: this program was built without CUDA; see docs/hpc.md");
  }
  options.placement.device = flags.device.value_or(Device::automatic);
  options.placement.ranks = ranks();
  std::optional<OutputFolder> folder;
  if (flags.out && is_first_rank()) folder.emplace(*flags.out, study);
  if (flags.out && flags.resume) {
    const SavedModel saved = OutputFolder::resume(*flags.out);
    options.resume = saved.solution;
    options.resumed_iterations = saved.iterations;
  }
  const Summary summary = solve_with_progress(study, folder);
  // A launcher ends all ranks once one exits with a failure, so only the writer does.
  if (!is_first_rank()) return 0;
  // First, so that a full disk cannot lose the answer.
  print(flags.json ? to_json(study, summary) : to_text(study, summary));
  if (folder) folder->finish(summary);
  return summary.verdict == Verdict::not_converged ? not_converged_status : 0;
}

void remark(const std::string& line) {
  if (is_first_rank()) fmt::print(stderr, "{}\n", line);
}

void print(const std::string& text) {
  if (!is_first_rank()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

int guarded_main(const std::string& name, const std::string& description, int argc, char** argv,
                 const Program& program) {
  CLI::App app(description, name);
  int status = bad_input_status;
  std::string error;
  try {
    join_ranks();
    const Runtime runtime;
    status = program(app, [&] { app.parse(argc, argv); });
  } catch (const CLI::Success& help) {
    status = is_first_rank() ? app.exit(help) : 0;
  } catch (const CLI::ParseError& cause) {
    error = fmt::format("{}: {}; see --help\n", name, cause.what());
  } catch (const std::bad_alloc&) {
    error = name + ": out of memory\n";
  } catch (const std::exception& cause) {
    error = fmt::format("{}: {}\n", name, cause.what());
  }
  leave_ranks(error, status);
  return status;
}

}  // namespace jetpinn::front
