// The problem file of `train`.
#include "io/file.hpp"
#include "job/faults.hpp"
#include "job/problem_reader.hpp"

namespace fieldgrad {
namespace {

class RecordingsReader {
 public:
  explicit RecordingsReader(ProblemReader& reader) : reader_(reader) {}

  // Each item is a folder, a file, { file, label } or { samples, rate, label }.
  std::vector<Sound> read(const Entry& list) {
    if (list.array() != nullptr)
      list.refuse("must be a folder, or a list of files or of { samples, rate, label }");
    std::vector<Sound> sounds;
    Faults faults;
    const std::vector<Entry> items = list.items();
    for (const Entry& item : items) {
      if (item.is_table() && item["samples"]) {
        sounds.push_back(given(item));
        continue;
      }
      const bool labelled = item.is_table() && item.allow({"file", "label"})["label"];
      const std::string label = labelled ? item["label"].text() : "";
      const std::filesystem::path path =
          reader_.input(labelled ? item.required("file", "name a file or a folder") : item);
      for (const WavFile& file : item.blame([&] { return find_wavs(path); })) {
        // Each of several folders may be a class.
        const std::string own = file.label.empty() && items.size() > 1 && file.path != path
                                    ? file.path.parent_path().filename().string()
                                    : file.label;
        faults.attempt([&] { sounds.push_back(from_file(file.path, labelled ? label : own)); });
        note_use(file.path, list);
      }
    }
    faults.raise(list.place());
    return sounds;
  }

 private:
  Sound given(const Entry& item) {
    item.allow({"samples", "rate", "label"});
    Sound sound =
        sound_of(reader_.array(item["samples"]),
                 item.required("rate", "give the samples for each second").number(), item.key());
    sound.label = item.required("label", "give its class").text();
    return sound;
  }

  static Sound from_file(const std::filesystem::path& path, const std::string& label) {
    Sound sound = read_wav(path);
    check_sound(sound);
    if (label.empty())
      refuse_file(path, "has no label; put it in a subfolder of its class, or name it LABEL_{}",
                  path.filename().string());
    sound.label = label;
    return sound;
  }

  void note_use(const std::filesystem::path& file, const Entry& list) {
    std::error_code absent;
    const std::filesystem::path real = std::filesystem::canonical(file, absent);
    if (!absent && uses_.try_emplace(real, list.key()).first->second != list.key())
      throw InputError(list.place(), file.string() +
                                         " is among the training recordings too, so it cannot "
                                         "test the design; keep the two folders apart");
  }

  ProblemReader& reader_;
  std::map<std::filesystem::path, std::string> uses_;
};

void read_design_options(const Entry& design, TrainOptions& options) {
  design.allow({"velocities", "size", "filter_radius", "highest_frequency"});
  if (const Entry velocities = design["velocities"]) {
    const std::vector<double> values = velocities.numbers();
    if (values.size() != 2)
      velocities.refuse("must be two: that of the surroundings, and of the other material");
    options.velocities = {values[0], values[1]};
  }
  options.size = design["size"].numbers();
  if (design["filter_radius"]) options.filter_radius = design["filter_radius"].number();
  if (design["highest_frequency"]) options.highest_frequency = design["highest_frequency"].number();
}

}  // namespace

void read_training(const Entry& root, ProblemReader& reader, Job& job) {
  root.allow({"task", "physics", "recordings", "design", "optimizer", "output"});
  TrainingJob& training = job.training.emplace();
  read_design_options(root["design"], training.options);
  if (const Entry iterations = root["optimizer"].allow({"iterations"})["iterations"])
    training.options.iterations = iterations.count();
  read_formats(root["output"].allow({"formats"})["formats"], job);

  const Entry recordings = root.required("recordings", "add [recordings] with train = \"FOLDER\"")
                               .allow({"train", "test"});
  RecordingsReader sounds(reader);
  training.train = sounds.read(recordings.required("train", "name a folder of WAV files"));
  training.test = sounds.read(recordings["test"]);
  training.options.sources = job.problem.sources;
}

}  // namespace fieldgrad
