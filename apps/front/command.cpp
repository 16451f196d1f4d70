#include "front/command.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <boost/config.hpp>

#include "front/launch.hpp"
#include "front/numbers.hpp"
#include "front/watch.hpp"
#include "jetpinn/error.hpp"
#include "jetpinn/runtime.hpp"

namespace jetpinn::front {
namespace {

constexpr int not_converged_status = 1;
constexpr int bad_input_status = 2;

void add_setting(const std::string& text, Flags& flags) {
  const std::size_t equals = text.find('=');
  const auto value =
      equals == std::string::npos ? std::nullopt : parse<double>(text.substr(equals + 1));
  if (equals == 0 || !value) {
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

void add_positive(CLI::App& app, const std::string& flag, const std::string& type,
                  std::optional<double>& target, const std::string& help) {
  const auto take = [&target, flag](const std::string& text) {
    target = parse<double>(text);
    if (!(target.value_or(0) > 0))
      throw InputError(fmt::format("{} {}: expected a positive number", flag, text));
  };
  app.add_option_function<std::string>(flag, take, help)->type_name(type);
}

/// Writes the folder and prints, so that neither's failure loses the other. Gives the exit status.
int deliver(const Study& study, const Summary& summary, const Flags& flags,
            const OutputFolder* folder) {
  std::exception_ptr failure;
  try {
    if (folder != nullptr) folder->finish(summary);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  print(flags.json ? to_json(study, summary) : to_text(study, summary));
  if (failure) std::rethrow_exception(failure);
  if (summary.interrupted && folder != nullptr) remark("To go on from there, add --resume.");
  return summary.verdict == Verdict::not_converged ? not_converged_status : 0;
}

/// A file would take the number of a closed stream, and then whatever is printed.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) static_cast<void>(open("/dev/null", O_RDONLY));
  }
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
  add_positive(app, "--tolerance", "X", flags.tolerance,
               "The largest estimated relative error that counts as converged (default 1e-3)");
  add_positive(app, "--time-limit", "SECONDS", flags.time_limit,
               "Stop then, and judge what there is");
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
  options.tolerance = flags.tolerance.value_or(options.tolerance);
  options.time_limit = flags.time_limit;
  if (flags.device == Device::accelerator && !has_cuda()) {
    throw InputError("--device cuda: this program was built without CUDA; see docs/hpc.md");
  }
  options.placement.device = flags.device.value_or(Device::automatic);
  options.placement.ranks = ranks();
  std::optional<OutputFolder> folder;
  if (flags.out && is_first_rank()) folder.emplace(*flags.out, study);
  if (flags.out && flags.resume && !OutputFolder::stopped_at_start(*flags.out)) {
    const SavedModel saved = OutputFolder::resume(*flags.out);
    options.resume = saved.solution;
    options.resumed_iterations = saved.iterations;
  }
  // A reader that has gone must not end the run.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const OutputFolder* out = folder ? &*folder : nullptr;

  const Summary summary = solve_watched(study, out, [&](const Summary& last) {
    try {
      std::_Exit(deliver(study, last, flags, out));
    } catch (const std::exception& cause) {
      remark(cause.what());
      std::_Exit(bad_input_status);
    }
  });
  // A launcher ends all ranks once one exits with a failure, so only the writer does.
  return is_first_rank() ? deliver(study, summary, flags, out) : 0;
}

void remark(const std::string& line) {
  if (is_first_rank()) static_cast<void>(std::fputs((line + "\n").c_str(), stderr));
}

void print(const std::string& text) {
  if (!is_first_rank()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

int guarded_main(const std::string& name, const std::string& description, int argc, char** argv,
                 const Program& program) {
  occupy_closed_streams();
  CLI::App app(description, name);
  app.set_version_flag("--version", name + " " BOOST_STRINGIZE(JETPINN_VERSION));
  int status = bad_input_status;
  std::string error;
  try {
    join_ranks();
    // Help and bad flags need no Kokkos, and so no GPU.
    std::optional<Runtime> runtime;
    status = program(app, [&] {
      app.parse(argc, argv);
      runtime.emplace();
    });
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
