#include "fieldgrad/io/wav.hpp"

#include <sndfile.h>

#include <fstream>

#include "tests/devices.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;

TEST(Wav, ReadsEveryDepthAsTheMeanOfItsChannels) {
  const ScratchFolder folder;
  const std::vector<float> frames{0.5, 0.25, 0, -0.75, -0.25, -0.5};
  for (const int container : {SF_FORMAT_WAV, SF_FORMAT_WAVEX, SF_FORMAT_RF64}) {
    for (const int depth : {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32,
                            SF_FORMAT_FLOAT, SF_FORMAT_DOUBLE}) {
      SF_INFO info{0, 44100, 3, container | depth, 0, 0};
      SNDFILE* file = sf_open((folder / "a.wav").c_str(), SFM_WRITE, &info);
      ASSERT_EQ(sf_writef_float(file, frames.data(), 2), 2);
      sf_close(file);
      const Sound sound = read_wav(folder / "a.wav");
      EXPECT_EQ(sound.rate, 44100);
      EXPECT_THAT(sound.samples,
                  testing::Pointwise(testing::FloatNear(1.0 / 128), std::vector{0.25F, -0.5F}));
    }
  }
}

TEST(Wav, NamesWhatItCannotRead) {
  const ScratchFolder folder;
  const fs::path path = folder / "a.wav";
  const auto reading = [&] { read_wav(path); };
  EXPECT_THAT(reading, throws(path));
  write_wav(path, {std::vector<float>(100, 0.5), 8000});
  fs::resize_file(path, 144);
  EXPECT_THAT(reading, throws("a.wav is truncated: it has 100 of its 200 bytes"));
  fs::resize_file(path, 20);
  EXPECT_THAT(reading, throws("a.wav is not a readable WAV file"));
  fs::resize_file(path, 0);
  EXPECT_THAT(reading, throws("a.wav is empty"));
}

TEST(Wav, ReadsAFileThatWasWrittenToAPipe) {
  const ScratchFolder folder;
  write_wav(folder / "a.wav", {{0.5, -2}, 8000});
  std::fstream(folder / "a.wav").seekp(40).write("\xFF\xFF\xFF\xFF", 4);
  EXPECT_THAT(read_wav(folder / "a.wav").samples, testing::ElementsAre(0.5, -1));
}

TEST(Wav, LabelsComeFromSubfoldersOrElseNames) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { find_wavs(folder.path()); }, throws("no .wav files"));
  for (const char* name : {"007_b_1.WAV", "bare.wav", "cat/x_1.wav", "cat/old/y.wav", "notes.txt",
                           "cat/._x_1.wav", ".trash/z.wav"}) {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << "";
  }
  fs::create_directory_symlink(folder.path(), folder / "cat/loop");
  std::vector<std::string> labels;
  for (const WavFile& file : find_wavs(folder.path())) labels.push_back(file.label);
  EXPECT_THAT(labels, testing::ElementsAre("007", "", "cat", "cat"));
}

}  // namespace
}  // namespace fieldgrad
