// A libFuzzer target for every reader of files. tests/fuzz/run builds and runs it.
// A reader may return, or throw InputError. Anything else is a fault.
#include <tiffio.h>

#include <fstream>
#include <map>
#include <random>

#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/image.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/points.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "fieldgrad/io/segy.hpp"
#include "fieldgrad/io/table.hpp"
#include "fieldgrad/model/mesh_shapes.hpp"
#include "fieldgrad/surrogate/corrector.hpp"
#include "fieldgrad/surrogate/iteration.hpp"
#include "fieldgrad/surrogate/neural_ode.hpp"
#include "fieldgrad/surrogate/surrogate.hpp"
#include "io/file.hpp"
#include "io/image/tiff_description.hpp"
#include "io/model_file.hpp"
#include "job/job.hpp"
#include "model/expression.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;
using Path = const fs::path&;

std::string contents(Path file) { return InputFile(file).read_up_to(0, 1 << 20); }

void save(Path file, std::string_view bytes) { std::ofstream(file, std::ios::binary) << bytes; }

NdArray waves(const Shape& shape) {
  NdArray array(shape, Type::float64);
  for (Index n = 0; n < array.size(); ++n) array.values<double>()[n] = 2 + std::sin(0.1 * n);
  return array;
}

Path input_folder() {
  static const ScratchFolder folder;
  return folder.path();
}

void use_surrogate(Path file) {
  const Surrogate model = Surrogate::load(file, Device::cpu());
  const NdArray row = waves({1, std::ssize(model.columns())});
  model.predict(row, true);
  model.nodes(row);
}

void use_separated(Path file) {
  const SeparatedModel model = SeparatedModel::load(file);
  for (const Field field : separated_fields(model.physics()))
    model.sample(field, Matrix(model.grid().dimension()), model.middle());
}

void use_expression(Path file) {
  Expression expression(contents(file), "", 3, true, {"load"});
  expression({1, 2, 3});
  const std::vector<Expression::Step> steps = expression.steps();
  for (const Expression::Step& step : steps) {
    if (step.value) step.value(std::vector<double>(step.arguments, 0.5).data());
  }
}

void use_description(Path file) {
  const std::string text = contents(file);
  stated_spacing(file, text, {2, 0}, stated_slices(file, text, {.channels = 1}) > 1 ? 3 : 2);
}

void seed_ode(Path file, const Shape& shape) {
  plan_neural_ode({waves(shape), {0, 1, 2, 3}}, Device::cpu(), {.layers = {3}}).first.save(file);
}

void seed_tiff(Path file, int bits, int compression) {
  TIFF* const tiff = TIFFOpen(file.c_str(), "w");
  for (int page = 0; page < 2; ++page) {
    for (const ttag_t tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_ROWSPERSTRIP})
      TIFFSetField(tiff, tag, 4);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1\nimages=2\nunit=um\n");
    TIFFWriteEncodedStrip(tiff, 0, waves({4}).data(), 2 * bits);
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
}

struct Reader {
  const char* file;
  void (*read)(Path);
  /// Beside those that tests/fuzz/run makes with the program, or copies.
  std::vector<void (*)(Path)> seeds{};
  /// A model's checksum is made right before it is read. A small file of the last kind can honestly
  /// describe more than the memory holds, so it may end in a ResourceError.
  enum { plain, model, expanding } kind = plain;
};

// clang-format off
const std::map<std::string, Reader> readers{
  {"npy", {"a.npy", [](Path f) { read_npy(f); },
    {[](Path f) { write_npy(f, waves({2, 3, 2})); },
     [](Path f) { save(f, std::string("\x93NUMPY\1\0\x36\0", 10) +
                          "{'descr':'>f2','fortran_order':True,'shape':(1,2,3), }abcdefghijkl"); }}}},
  {"safetensors", {"a", [](Path f) { read_safetensors(f); },
    {[](Path f) { write_safetensors(f, {{{"a", waves({2, 1})}, {"b", waves({0})}}, {{"c", "d"}}}); }}}},
  {"gmsh", {"a.msh", [](Path f) { write_gmsh(f, read_gmsh(f)); },
    {[](Path f) { write_gmsh(f, box_mesh({1, 2}, {1, 1}, Element::triangle)); },
     [](Path f) { write_gmsh(f, box_mesh({1, 1, 1}, {1, 1, 1}, Element::hexahedron)); },
     [](Path f) { save(f, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n2\n1 0 0 0\n2 1 0 0\n$EndNodes\n"
                          "$Elements\n2\n1 1 2 1 1 1 2\n2 1 2 2 1 2 1\n$EndElements\n"); }}}},
  {"segy", {"a.sgy", [](Path f) { read_segy(f); read_segy_model(f); },
    {[](Path f) { write_segy(f, {waves({2, 3}), 0.002}); },
     [](Path f) { write_segy_model(f, waves({2, 2, 2}), {1}, {}); }}}},
  {"wav", {"a.wav", [](Path f) { check_sound(read_wav(f)); },
    {[](Path f) { write_wav(f, {{0, 0.5, -0.5, 1}, 8000}); }}}},
  {"metaimage", {"a.mha", [](Path f) { read_image(f); },
    {[](Path f) { save(f, "NDims = 2\nDimSize = 2 1\nElementSpacing = 1 2\nOffset = 0 0\nHeaderSize = 0\n"
                          "TransformMatrix = 1 0 0 1\nCompressedData = False\nElementType = MET_SHORT\n"
                          "ElementDataFile = LOCAL\nabcd"); },
     [](Path f) { save(f, "NDims = 3\nDimSize = 1 1 1\nCompressedData = True\nElementType = MET_UCHAR\n"
                          "ElementDataFile = LOCAL\n" + std::string("\x78\x9cK\4\0\0b\0b", 9)); }}}},
  {"tiff", {"a.tif", [](Path f) { read_image(f); },
    {[](Path f) { seed_tiff(f, 16, COMPRESSION_NONE); }, [](Path f) { seed_tiff(f, 4, COMPRESSION_LZW); }},
    Reader::expanding}},
  {"description", {"a", use_description,
    {[](Path f) { save(f, "ImageJ=1\nimages=2\nslices=2\nframes=1\nunit=um\nzunit=mm\nspacing=0.5\n"); },
     [](Path f) { save(f, R"(<OME SizeC="1" SizeT="1" SizeZ="3" FileName="a">)"); },
     [](Path f) { save(f, R"({"shape": [3, 1, 1]})"); }}}},
  {"points", {"a.csv", [](Path f) { read_points(f, 2, Quantity::displacement); },
    {[](Path f) { write_table(f, {"x", "y", "u", "v", "sigma"}, waves({2, 5})); },
     [](Path f) { save(f, "# Title\nsep=;\n\"X [mm]\";Y;Ux;Uy;valid\r\n1,5;2;3e-2;;1\n1;2;3;4;1\n"); }}}},
  {"table", {"a.csv", [](Path f) { read_table(f, {"E", "load"}); },
    {[](Path f) { write_table(f, {"load", "E", "a,b"}, waves({2, 3})); },
     [](Path f) { save(f, "Title\nE (Pa)\tLoad\n1.000,5\t\"2\"\n"); }}}},
  {"expression", {"a", use_expression,
    {[](Path f) { save(f, "x < 1 && y >= -2e3 ? min(sin(pi * z)^2, grey, 1) : atan2(load, 3) / 4"); }}}},
  {"problem", {"a.toml", [](Path f) { read_job(f); }, {}, Reader::expanding}},
  {"surrogate", {"a", use_surrogate, {}, Reader::model}},
  {"separated", {"a", use_separated, {}, Reader::model}},
  {"neural_ode", {"a", [](Path f) { NeuralOde::load(f, Device::cpu()); },
    {[](Path f) { seed_ode(f, {8, 4, 2}); }, [](Path f) { seed_ode(f, {8, 4, 1, 6, 5}); }}, Reader::model}},
  {"design", {"a", [](Path f) { const Design design = read_design(f);
                                design.drive({{0, 1, 0}, 8000});
                                const WaveNetwork checks(design.survey(8), Device::cpu()); },
    {[](Path f) { write_design(f, {{"a", "b"}, {{5, 6}, std::vector<std::uint8_t>(30)}, {343, 171}, 0.01,
                                   3000, {0.01, 0.02}, {{0.04, 0.01}, {0.04, 0.03}}}); }}, Reader::model}},
  {"iteration", {"a", [](Path f) { LearnedIteration::load(f, Device::cpu()); },
    {[](Path f) { LearnedIteration(Physics::heat, 2, Device::cpu()).save(f); }}, Reader::model}},
  {"corrector", {"a", [](Path f) { StepCorrector::load(f, Device::cpu()); },
    {[](Path f) { StepCorrector(2, 1, 2, Device::cpu()).save(f); }}, Reader::model}}};
// clang-format on

const Reader* reader = nullptr;

// Gives one array of a model other extents, another type or one other entry, or takes it away.
void change_an_array(Archive& archive, std::mt19937 random) {
  if (archive.arrays.empty()) return;
  const std::array<double, 16> entries{0,  1,   2,   3,   4,    7,     99,  -1,
                                       .5, 1e3, 3e5, 2e9, 4e18, 1e300, NAN, 1e-300};
  const auto chosen = std::next(archive.arrays.begin(), random() % archive.arrays.size());
  const NdArray old = chosen->second;
  Shape shape = old.shape();
  Type type = old.type();
  const auto change = random() % 12;
  if (change == 0) return void(archive.arrays.erase(chosen));
  if (change == 1) type = static_cast<Type>(random() % (static_cast<int>(Type::float64) + 1));
  if (change == 2) shape.resize(random() % 5, 1);
  if (change == 3 && !shape.empty()) shape[random() % shape.size()] = random() % 5;
  if (bytes_needed(shape, 1) > 1e4) return;
  chosen->second = NdArray(shape, type);
  chosen->second.visit([&]<class T>(std::span<T> values) {
    const auto fitted = [](double value) {
      return static_cast<T>(std::is_integral_v<T> && !(std::abs(value) < 5e18) ? 0
                            : std::is_integral_v<T> ? static_cast<T>(static_cast<Index>(value))
                                                    : static_cast<T>(value));
    };
    for (Index n = 0; n < std::ssize(values); ++n) values[n] = fitted(n < old.size() ? old[n] : 1);
    if (change > 3 && !values.empty())
      values[random() % values.size()] = fitted(entries.at(random() % entries.size()));
  });
}

}  // namespace

// These two replace the library's, which maps large arrays where the sanitizer does not see them.
std::size_t available_host_bytes() { return 1 << 22; }

std::shared_ptr<void> allocate_host(std::size_t bytes) {
  if (bytes > 1 << 26) throw ResourceError("a small file takes much memory");
  constexpr std::align_val_t alignment{64};
  return {operator new(bytes, alignment), [](void* block) { operator delete(block, alignment); }};
}

}  // namespace fieldgrad

using namespace fieldgrad;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const std::string_view word : std::span(*words, *count)) {
    const std::string value(word.substr(word.find('=') + 1));
    if (word.starts_with("--reader=")) reader = &readers.at(value);
    if (!word.starts_with("--seeds=") || reader == nullptr) continue;
    for (std::size_t n = 0; n < reader->seeds.size(); ++n)
      reader->seeds[n](fs::path(value) / fmt::format("seed{}", n));
  }
  if (reader == nullptr) throw UsageError("give --reader=NAME first");
  // For problem files to name.
  write_npy(input_folder() / "a.npy", waves({3, 4}));
  write_table(input_folder() / "dic.csv", {"x", "y", "u", "v"}, waves({9, 4}));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
  if (reader->kind != Reader::model || seed % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  const fs::path file = input_folder() / "mutant";
  save(file, {data, size});
  try {
    Archive archive = read_safetensors(file);
    change_an_array(archive, std::mt19937(seed));
    write_safetensors(file, archive);
  } catch (const InputError&) {
    return LLVMFuzzerMutate(data, size, most);
  }
  return contents(file).copy(data, most);
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view bytes(data, size);
  const fs::path file = input_folder() / reader->file;
  // These two name other files, which must stay within the folder.
  if (file.extension() == ".mha" && bytes.find('/') != bytes.npos) return -1;
  for (const char* way_out : {"..", "\\", "\"/", "'/", "\n/"}) {
    if (file.extension() == ".toml" && bytes.find(way_out) != bytes.npos) return -1;
  }
  save(file, bytes);
  try {
    if (reader->kind == Reader::model) {
      Archive archive = read_safetensors(file);
      const std::string kind = archive.metadata["kind"];
      write_model(file, {kind.c_str(), 1}, std::move(archive));
    }
    reader->read(file);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  } catch (const ResourceError&) {
    if (reader->kind != Reader::expanding) throw;
  }
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
