#include <fstream>
#include <numeric>
#include <set>

#include "fieldgrad/io/safetensors.hpp"
#include "tests/devices.hpp"
#include "tests/fdrnn/sounds.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

const TrainOptions small{.highest_frequency = 2200, .size = {0.6}, .iterations = 40};

// One class has far fewer sounds than the others.
const Trained& trained() {
  static const Trained result =
      train_classifier(chords({30, 4, 30}, 0), chords({10, 10, 10}, 100), Device::cpu(), small);
  return result;
}

TEST(Classifier, SortsUnseenSoundsWithTwoMaterials) {
  EXPECT_THAT(trained().test.confusion,
              ElementsAre(ElementsAre(10, 0, 0), ElementsAre(0, 10, 0), ElementsAre(0, 0, 10)));
  const NdArray velocity = trained().classifier.design().velocity();
  const std::span values = velocity.values<double>();
  EXPECT_THAT(std::set(values.begin(), values.end()), ElementsAre(171.5, 343));
}

TEST(Classifier, AgreesWithPlayingASoundThroughTheSavedDesign) {
  const ScratchFolder folder;
  write_design(folder / "design", trained().classifier.design());
  const Design design = read_design(folder / "design");
  const std::vector<Sound> sounds = chords({10, 10, 10}, 100);
  for (const int n : {0, 10, 20}) {
    std::vector<double> drive = design.drive(sounds[n]);
    drive.resize(drive.size() + 2 * trained().classifier.ringing());
    const Index samples = std::ssize(drive);
    const Device device = Device::cpu();
    const WaveNetwork network(design.survey(samples), device);
    const std::vector<double> traces =
        network.propagate({.wavelets = Tensor::from(device, drive)}).traces.value().to_vector();
    const double total = std::inner_product(traces.begin(), traces.end(), traces.begin(), 0.0);
    std::vector<double> shares(3);
    for (Index k = 0; k < 3 * samples; ++k) shares[k / samples] += traces[k] * traces[k] / total;
    // The fields are in float, and the pulse's response is cut off where it has rung down.
    EXPECT_THAT(trained().test.predictions[n].probabilities, Pointwise(DoubleNear(1e-4), shares));
  }
}

TEST(Classifier, IgnoresRateLoudnessAndOffset) {
  const Classifier& classifier = trained().classifier;
  const std::vector<double> expected = classifier.predict(chord(1000, 7)).probabilities;
  for (const double rate : {4000, 11025, 44100, 96000}) {
    Sound sound = chord(1000, 7, rate);
    for (float& value : sound.samples) value = 0.4F + value / 50;
    // The interpolation's ripple is 1e-4.
    EXPECT_THAT(classifier.predict(sound).probabilities, Pointwise(DoubleNear(1e-3), expected));
  }
}

TEST(Classifier, IsTheSameForAnyThreadsAndTestSounds) {
  const Trained again =
      train_classifier(chords({30, 4, 30}, 0), {}, Device::cpu({.threads = 1}), small);
  EXPECT_EQ(again.history, trained().history);
  EXPECT_TRUE(std::ranges::equal(again.classifier.design().material.values<std::uint8_t>(),
                                 trained().classifier.design().material.values<std::uint8_t>()));
}

TEST(Classifier, TakesItsBandFromTheSoundsAndNotTheirRateOrNoise) {
  std::mt19937 chance(1);
  std::vector<Sound> sounds{chord(500, 1, 48000), chord(1500, 2, 48000)};
  for (Sound& sound : sounds) {
    for (float& value : sound.samples) value += chance() % 2 == 0 ? 0.03 : -0.03;
  }
  sounds[0].label = "a";
  sounds[1].label = "b";
  EXPECT_NEAR(plan_training(sounds).design.highest_frequency, 1900, 250);
}

TEST(Classifier, NotesLowRatesAndHighContrasts) {
  Sound narrow = chord(700, 1, 2000);
  narrow.label = "low";
  narrow.name = "narrow.wav";
  EXPECT_THAT(plan_training(chords({2, 2, 0}, 0)).notes, testing::IsEmpty());
  EXPECT_THAT(plan_training(chords({2, 2, 0}, 0), {narrow}, {.velocities = {1, 4}}).notes,
              ElementsAre(testing::HasSubstr("narrow.wav"), testing::HasSubstr("factor of 4")));
}

TEST(Classifier, RefusesWhatItCannotTrainOn) {
  const std::vector<Sound> sounds = chords({2, 2, 0}, 0);
  const auto planning = [&](const TrainOptions& options) {
    return [=] { plan_training(sounds, {}, options); };
  };
  EXPECT_THAT(planning({.velocities = {1, 1}}), throws("velocities = [1, 1] must be"));
  EXPECT_THAT(planning({.velocities = {1, NAN}}), throws("velocities = [1, nan] must be"));
  EXPECT_THAT(planning({.highest_frequency = 5000}), throws("at most 4000"));
  EXPECT_THAT(planning({.size = {1e-3}}), throws("size = [0.001] must be from"));
  EXPECT_THAT(planning({.filter_radius = -1}), throws("filter_radius = -1 must be"));
  EXPECT_THAT(planning({.iterations = 0}), throws("at least 1"));
  EXPECT_THAT([] { plan_training(chords({2, 0, 0}, 0)); }, throws("have 1 label"));
  EXPECT_THAT([&] { plan_training(sounds, chords({0, 0, 1}, 0)); },
              throws("top_0.wav has the label \"top\""));
  std::vector<Sound> wrong = sounds;
  wrong[1].samples[5] = NAN;
  EXPECT_THAT([&] { plan_training(wrong); }, throws("low_1.wav has samples that are not finite"));
  std::ranges::fill(wrong[1].samples, 0.25);
  EXPECT_THAT([&] { plan_training(wrong); }, throws("low_1.wav is silent"));
}

TEST(Classifier, RefusesDamagedAndForeignFiles) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "design";
  const auto reading = [&] { read_design(path); };
  for (const auto& [key, value, message] : {std::array{"format", "pt", "is not a model"},
                                            {"kind", "other", "of the kind \"other\""},
                                            {"format_version", "2", "format version \"2\""},
                                            {"class[0]", "loud", "checksum"}}) {
    write_design(path, trained().classifier.design());
    Archive archive = read_safetensors(path);
    archive.metadata[key] = value;
    write_safetensors(path, archive);
    EXPECT_THAT(reading, throws(message));
  }
  write_design(path, trained().classifier.design());
  std::fstream(path).seekp(-1, std::ios::end).put(1);
  EXPECT_THAT(reading, throws("checksum"));
  std::filesystem::resize_file(path, 900);
  EXPECT_THAT(reading, throws(path));
}

}  // namespace
}  // namespace fieldgrad
