// The problem file of a wave task.
#include <fmt/format.h>

#include <utility>

#include "fdrnn/medium.hpp"
#include "fieldgrad/fdrnn/gathers.hpp"
#include "fieldgrad/io/npy.hpp"
#include "job/problem_reader.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr Index most_in_a_line = 1'000'000;
constexpr std::size_t most_stations = 20'000'000;

// Each is copied for every station of a line.
std::vector<double> per_axis(const Entry& entry) {
  std::vector<double> numbers = entry.numbers();
  if (numbers.size() > 3) entry.refuse("has more numbers than there are axes");
  return numbers;
}

void take(const Entry& entry, double& value) {
  if (entry) value = entry.number();
}

// A source or a receiver, as far as it is known.
struct Station : Source {
  std::vector<double> direction;
};

// With what a table says of forces and directions, in place of what an outer one did.
Station aimed(Station station, const Entry& table) {
  if (table["force"] || table["explosive"]) {
    station.force = per_axis(table["force"]);
    station.explosive = table["explosive"] && table["explosive"].flag();
  }
  if (table["direction"].is_text()) table["direction"].refuse("must be a vector, such as [0, 1]");
  if (table["direction"]) station.direction = per_axis(table["direction"]);
  return station;
}

class SurveyReader {
 public:
  SurveyReader(ProblemReader& reader, Job& job, WaveJob& waves)
      : reader_(reader), job_(job), waves_(waves), survey_(waves.survey) {}

  void read(const Entry& root) {
    root.allow(
        {"task", "physics", "grid", "material", "wave", "shot", "measured", "optimizer", "output"});
    for (const Entry& entry : root["material"].items()) {
      if (entry["rho"]) entry["rho"].refuse("is called density");
      entry.allow({"where", "velocity", "vp", "vs", "density", "indicator", "void"});
      WaveMaterial& material =
          survey_.materials.emplace_back(entry["where"] ? entry["where"].text() : "");
      for (const WaveProperty& property : wave_properties)
        material.*property.value = reader_.value(entry[property.name]);
      material.is_void = entry["void"] && entry["void"].flag();
    }
    read_grid(root.required(
        "grid", "add a [grid] with spacing, and points unless a file gives the velocity"));
    const Entry wave = root.required("wave", "add [wave] with step, samples and wavelet");
    read_wave(wave);
    for (const Entry& entry : root["shot"].items()) read_shot(entry);
    if (const Entry geometry = wave["geometry"]) {
      if (root["shot"]) geometry.refuse("gives the shots, and so does [[shot]]; keep one");
      traces(geometry, true);
    }
    if (fits(job_.task)) {
      read_measured(root.required("measured", "add [measured] with traces = { file = \"...\" }"));
      read_optimizer(root["optimizer"]);
    }
    if (survey_.step == 0) wave.required("step", "give the time between samples");
    if (survey_.samples == 0) wave.required("samples", "give their number in each trace");
    read_output(root["output"]);
    survey_.sources = job_.problem.sources;
    // A [[shot]] of separate sources is several shots.
    for (std::size_t n = 0; n < origins_.size(); ++n) {
      for (const char* part : {"", ".sources", ".receivers"})
        survey_.sources.places[fmt::format("shot[{}]{}", n, part)] =
            job_.problem.sources(origins_[n] + part);
    }
  }

 private:
  void read_grid(const Entry& grid) {
    grid.allow({"points", "spacing", "origin"});
    survey_.grid = {grid["points"].integers(),
                    grid.required("spacing", "give the distance between points").numbers(),
                    grid["origin"].numbers()};
    dimension_ = survey_.grid.dimension();
    for (const WaveMaterial& material : survey_.materials) {
      for (const WaveProperty& property : wave_properties) {
        if (const NdArray* array = (material.*property.value).array();
            dimension_ == 0 && array != nullptr)
          dimension_ = static_cast<int>(array->shape().size());
      }
    }
    if (dimension_ > 3) grid.refuse("has more than 3 axes");
    if (dimension_ == 0)
      grid.required("points", "give their number along each axis, or a velocity from a file");
  }

  void read_wave(const Entry& wave) {
    wave.allow({"order", "step", "samples", "wavelet", "free", "rigid", "layer", "substeps",
                "precision", "memory", "geometry", "fastest", "stencil", "force", "explosive",
                "direction"});
    survey_.stencil = wave["stencil"].numbers();
    if (wave["stencil"] && wave["order"])
      wave["order"].refuse("follows from the stencil; leave it out");
    usual_ = aimed({}, wave);
    WaveOptions& options = waves_.options.waves;
    for (const auto& [key, number] : {std::pair{"order", &survey_.order},

                                      {"substeps", &options.substeps}}) {
      if (wave[key]) *number = wave[key].count();
    }
    if (wave["layer"]) survey_.layer = wave["layer"].count();
    take(wave["step"], survey_.step);
    if (wave["memory"].is_text() &&
        wave["memory"].text().find_first_of("bBGM") != std::string::npos)
      wave["memory"].refuse("must be a number of bytes, such as 2e9");
    take(wave["memory"], options.memory);
    take(wave["fastest"], options.fastest);
    if (wave["samples"]) survey_.samples = wave["samples"].integer();
    if (wave["precision"])
      options.precision =
          wave["precision"].choice({"float", "double"}) == 0 ? Type::float32 : Type::float64;
    survey_.wavelet = wavelet(wave["wavelet"]);
    for (const auto& [key, kind] : {std::pair{"free", Side::free}, {"rigid", Side::rigid}}) {
      std::vector<std::string_view> names{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
      names.resize(2 * static_cast<std::size_t>(std::min(dimension_, 3)));
      for (const Entry& item : wave[key].items()) {
        if (std::exchange(survey_.sides.at(item.choice(names)), kind) != Side::absorbing)
          item.refuse("is named twice");
      }
    }
  }

  Wavelet wavelet(const Entry& entry) {
    entry.allow({"ricker", "burst", "cycles", "delay", "file"});
    Wavelet result;
    for (const auto& [key, number] : {std::pair{"ricker", &result.ricker},
                                      {"burst", &result.burst},
                                      {"delay", &result.delay}}) {
      if (entry[key]) *number = entry[key].number();
    }
    if (entry["cycles"] && !result.burst) entry["cycles"].refuse("is for a burst");
    take(entry["cycles"], result.cycles);
    if (entry["file"]) result.samples = reader_.array(entry["file"]);
    return result;
  }

  std::vector<std::vector<double>> positions(const Entry& entry) {
    std::vector<std::vector<double>> all;
    if (const Entry file = entry["file"]) {
      const NdArray array = reader_.array(file);
      const Index count = array.size() / dimension_;
      if (array.shape() != Shape{count, dimension_} &&
          array.shape() != Shape{dimension_ == 1 ? count : dimension_})
        file.refuse(fmt::format("has shape {}, but needs (n, {}), in x, y, z order",
                                describe_shape(array.shape()), dimension_));
      all.resize(count);
      for (Index n = 0; n < array.size(); ++n) all[n / dimension_].push_back(array[n]);
    } else if (entry["from"]) {
      const std::vector<double> from = per_axis(entry["from"]),
                                to = entry.required("to", "give the last position").numbers();
      const Index count = entry.required("count", "give the number of positions").integer();
      if (to.size() != from.size()) entry["to"].refuse("must have as many numbers as from");
      if (count < 2 || count > most_in_a_line) entry["count"].refuse("must be from 2 to 1,000,000");
      for (Index n = 0; n < count; ++n) {
        std::ranges::transform(
            from, to, std::back_inserter(all.emplace_back()), [&](double a, double b) {
              return std::lerp(a, b, static_cast<double>(n) / static_cast<double>(count - 1));
            });
      }
    } else {
      all.push_back((entry.is_table()
                         ? entry.required("at", "give a position, a file, or from, to and count")
                         : entry)
                        .numbers());
    }
    if (entry["at"] ? entry["file"] || entry["from"] : entry["file"] && entry["from"])
      entry.refuse("takes one of at, file and from");
    return all;
  }

  void count_stations(const Entry& cause, std::size_t more) {
    stations_ += more;
    if (stations_ > most_stations)
      cause.refuse(
          fmt::format("brings the sources and receivers of all shots to {}, and the limit is {}; "
                      "split the survey",
                      with_commas(stations_), with_commas(most_stations)));
  }

  std::vector<Station> stations(const Entry& list, bool emit, const Station& usual) {
    std::vector<std::string_view> keys{"at", "file", "from", "to", "count", "size"};
    if (emit) keys.insert(keys.end(), {"delay", "amplitude", "wavelet", "force", "explosive"});
    if (!emit) keys.emplace_back("direction");
    std::vector<Entry> items = list.array() != nullptr ? std::vector{list} : list.items();
    if (dimension_ > 1 && !items.empty() && !items[0].is_list() && !items[0].is_table())
      items = {list};
    std::vector<Station> all;
    for (const Entry& item : items) {
      if (item.is_table()) item.allow(keys);
      Station source = aimed(usual, item);
      source.size = per_axis(item["size"]);
      source.wavelet = wavelet(item["wavelet"]);
      take(item["delay"], source.delay);
      take(item["amplitude"], source.amplitude);
      std::vector<std::vector<double>> own = positions(item);
      count_stations(item, own.size());
      for (std::vector<double>& position : own)
        all.emplace_back(source).position = std::move(position);
    }
    return all;
  }

  void read_shot(const Entry& entry) {
    entry.allow({"sources", "receivers", "separate", "force", "explosive", "direction"});
    const Station usual = aimed(usual_, entry);
    const std::vector<Station> sources = stations(
        entry.required("sources", "give positions, such as sources = [[100, 20]]"), true, usual);
    Shot shot{.sources = {sources.begin(), sources.end()}};
    if (shot.sources.empty()) entry["sources"].refuse("is empty");
    for (const Station& station : stations(entry["receivers"], false, usual))
      shot.receivers.push_back({station.position, station.size, station.direction});
    if (entry["separate"] && entry["separate"].flag()) {
      count_stations(entry["separate"], (shot.sources.size() - 1) * shot.receivers.size());
      for (const Source& source : shot.sources) survey_.shots.push_back({{source}, shot.receivers});
    } else {
      survey_.shots.push_back(std::move(shot));
    }
    origins_.resize(survey_.shots.size(), entry.key());
  }

  NdArray traces(const Entry& entry, bool must_be_segy = false) {
    const bool given = entry.array() != nullptr;
    const std::filesystem::path path = given ? "" : reader_.input(entry);
    if (must_be_segy && !is_segy_name(path)) entry.refuse("must name a .sgy or .segy file");
    NdArray array = entry.blame([&] {
      if (!is_segy_name(path)) return given ? *entry.array() : read_npy(path);
      const Segy segy = read_segy(path);
      add_new(waves_.notes, segy.notes);
      try {
        const bool placed = !survey_.shots.empty();
        NdArray gathers = gathers_of(segy, dimension_, survey_, waves_.notes);
        if (!placed) aim_all();
        return gathers;
      } catch (const InputError& error) {
        throw InputError(path.string(), error.what());
      }
    });
    origins_.resize(survey_.shots.size(), entry.key());
    Shape shape = array.shape();
    const std::size_t axes = traces_shape_of(survey_).size();
    if (axes > 3 && is_segy_name(path) && !must_be_segy)
      entry.refuse("holds one component; say which in [wave], such as direction = [0, 1]");
    if (shape.size() + 1 == axes && survey_.shots.size() == 1 &&
        (axes == 3 || shape.back() == dimension_))
      shape.insert(shape.begin(), 1);
    if (survey_.samples == 0 && shape.size() > 1)
      survey_.samples = shape[std::min<std::size_t>(2, shape.size() - 1)];
    return array.reshaped(shape);
  }

  // Headers hold neither forces nor directions.
  void aim_all() {
    for (Shot& shot : survey_.shots) {
      for (Source& source : shot.sources)
        std::tie(source.force, source.explosive) = std::tie(usual_.force, usual_.explosive);
      for (Receiver& receiver : shot.receivers) receiver.direction = usual_.direction;
    }
  }

  void read_measured(const Entry& entry) {
    entry.allow({"traces", "baseline", "weights", "mute", "normalise", "noise"});
    MeasuredTraces& measured = waves_.measured;
    measured.traces = traces(entry.required("traces", "name a .npy or SEG-Y file"));
    if (entry["baseline"]) measured.baseline = traces(entry["baseline"]);
    if (entry["weights"]) measured.weights = reader_.array(entry["weights"]);
    if (entry["normalise"]) measured.normalise = entry["normalise"].flag();
    if (entry["noise"]) measured.noise = entry["noise"].number();
    if (const Entry mute = entry["mute"]) {
      mute.allow({"start", "start_velocity", "end", "end_velocity", "taper"});
      Mute& window = measured.mute.emplace();
      if (mute["start_velocity"]) window.start = 0;
      if (mute["end_velocity"]) window.end = 0;
      for (const auto& [key, number] : {std::pair{"start", &window.start},
                                        {"start_velocity", &window.start_velocity},
                                        {"end", &window.end},
                                        {"end_velocity", &window.end_velocity},
                                        {"taper", &window.taper}})
        take(mute[key], *number);
    }
  }

  void read_optimizer(const Entry& entry) {
    entry.allow({"iterations", "tolerance", "regulariser", "smoothing", "bands", "known",
                 "estimate_wavelet", "illumination"});
    InversionOptions& options = waves_.options;
    read_fit_options(entry, options.fit);
    options.bands = entry["bands"].numbers();
    if (entry["known"]["unknown"]) entry["known"].refuse("must be a condition or a file");
    options.known = reader_.value(entry["known"]);
    if (entry["estimate_wavelet"]) options.estimate_wavelet = entry["estimate_wavelet"].flag();
    if (entry["illumination"]) options.illumination = entry["illumination"].flag();
  }

  void read_output(const Entry& output) {
    read_formats(output.allow({"formats", "snapshots"})["formats"], job_);
    if (const Entry every = output["snapshots"]) {
      waves_.snapshots = every.integer();
      if (waves_.snapshots < 1 || job_.task != Task::simulate)
        every.refuse("is for task = \"simulate\", and gives the samples from one to the next");
    }
  }

  ProblemReader& reader_;
  Job& job_;
  WaveJob& waves_;
  Survey& survey_;
  int dimension_ = 0;
  std::size_t stations_ = 0;
  Station usual_;
  std::vector<std::string> origins_;  // The key that gave each shot.
};

}  // namespace

void read_survey(const Entry& root, ProblemReader& reader, Job& job) {
  SurveyReader(reader, job, *job.waves).read(root);
}

}  // namespace fieldgrad
