// Any bytes give a model that can be evaluated, or an InputError.

#include <algorithm>

#include "io/file.hpp"
#include "jetpinn/error.hpp"
#include "jetpinn/runtime.hpp"
#include "paths.hpp"
#include "report/model_file.hpp"

namespace {

using namespace jetpinn;

/// A sound model's tensors under this description, with the checksum that no fuzzer would guess.
std::string with_description(std::string_view text) {
  const auto stored = [](const std::string& name) {
    return io::TensorFile::decode(
        io::read_file(std::string(source_folder) + "/tests/models/" + name, 1 << 20));
  };
  static io::TensorFile network = stored("beam-v1.safetensors");
  static io::TensorFile patches = stored("patches-v2.safetensors");
  io::TensorFile& file = text.find("patches") == std::string_view::npos ? network : patches;
  file.metadata["model"] = text;
  file.metadata["crc32"] = report::checksum(file);
  return file.encode();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT
  static const Runtime runtime;
  const std::string_view input(bytes, size);
  const bool is_description = input.rfind("{\"", 0) == 0 &&
                              std::all_of(input.begin(), input.end(), [](char c) { return c > 0; });
  try {
    const SavedModel model = report::decode_model(
        is_description ? with_description(input) : std::string(input), "model");
    const Problem& problem = model.solution.declarations();
    Points centre(problem.domain.dimension(), {});
    for (const Range& range : problem.domain.ranges) {
      centre.coordinates.push_back(range.lower + range.length() / 2);
    }
    static_cast<void>(model.solution.evaluate(Field{0}.d({0}, 2), centre));
    for (const auto& [name, text] : model.vocabulary.definitions) {
      static_cast<void>(
          model.solution.evaluate(parse_formula({name}, problem, model.vocabulary), centre));
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // A refusal is a right answer.
  }
  return 0;
}
