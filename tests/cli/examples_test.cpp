#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

class Examples : public Program {
 protected:
  nlohmann::json run_example(const std::string& name) const {
    const Outcome outcome =
        call("run '" FIELDGRAD_EXAMPLES "/" + name + "/problem.toml' --output out");
    EXPECT_EQ(outcome.code, 0) << outcome.error;
    EXPECT_THAT(outcome.out, testing::HasSubstr(".png"));
    return result();
  }
};

TEST_F(Examples, BracketStoresHalfTheWorkOfItsLoad) {
  const nlohmann::json json = run_example("bracket");
  EXPECT_NEAR(json["potential_energy"].get<double>() / json["strain_energy"].get<double>(), -1,
              1e-6);
  EXPECT_NEAR(json["applied_force"][2], -1500, 1e-9);
}

TEST_F(Examples, CornerMovesTowardsTheExactEnergy) {
  const nlohmann::json json = run_example("corner");
  const double exact = -92.35;  // Extrapolated from meshes of up to 400 x 400 cells.
  EXPECT_NEAR(json["before"]["potential_energy"], exact, 2);
  EXPECT_NEAR(json["after"]["potential_energy"], exact, 0.5);
  EXPECT_NEAR(json["reactions"][0][1], 2000, 1e-6);
}

TEST_F(Examples, HeatSinkShedsTheChipsPower) {
  EXPECT_NEAR(run_example("heat-sink")["convection_flows"][1], -10, 1e-5);
}

TEST_F(Examples, PlatensReportTheModulusThatTheEnergyImplies) {
  const nlohmann::json json = run_example("platens");
  const double from_energy = 2 * json["strain_energy"].get<double>() / (64 * 1e-6);
  EXPECT_NEAR(json["apparent_modulus"], from_energy, 1e-6 * from_energy);
  EXPECT_EQ(json["removed_motions"].size(), 3U);
}

TEST_F(Examples, CompositeFollowsTheRuleOfMixturesAlongItsFibres) {
  const nlohmann::json json = run_example("composite");
  const double fibres = json["volume_fractions"][1]["fraction"];
  EXPECT_NEAR(json["constants"]["E_x"], 230 * fibres + 3.5 * (1 - fibres), 0.1);
  EXPECT_NEAR(json["conductivity"][0][0], 10 * fibres + 0.2 * (1 - fibres), 1e-6);
}

TEST_F(Examples, BimetalHasTimoshenkosCurvature) {
  run_example("bimetal");
  const NdArray u = read_npy(folder / "out/displacement.npy");
  const auto deflection = [&](Index x) { return u[(20 * 401 + x) * 2 + 1]; };
  const double curvature = (deflection(300) - 2 * deflection(200) + deflection(100)) / 25;
  EXPECT_NEAR(curvature / (24 * 7e-4 / (2 * (14 + 2 + 0.5))), -1, 0.005);
}

TEST_F(Examples, OpenHoleFindsItsPlysConstantsWithinTheirErrors) {
  const nlohmann::json json = run_example("open-hole");
  const std::array truth{135000., 9500., 0.3, 4900.};
  for (std::size_t n = 0; n < truth.size(); ++n) {
    const double error = json["unknowns"][n]["standard_error"];
    EXPECT_NEAR(json["unknowns"][n]["value"], truth.at(n), 3 * error);
    EXPECT_LT(error, 0.05 * truth.at(n));
  }
  EXPECT_NEAR(json["experiments"][0]["rms_residual_in_file_units"], 0.01, 0.002);
  EXPECT_EQ(json["experiments"][0]["dropped_points"], 29);
}

TEST_F(Examples, PulseEchoHearsTheBackWallOnTime) {
  run_example("pulse-echo");
  const NdArray traces = read_npy(folder / "out/traces.npy");
  double energy = 0;
  double moment = 0;
  for (Index n = 1300; n < 1550; ++n) {
    const double square = std::pow(traces[Index{6} * 1800 + n], 2);
    energy += square;
    moment += square * 5e-9 * static_cast<double>(n);
  }
  EXPECT_NEAR(moment / energy, 2 * 0.02 / 5900 + 1.5 / 5e6, 5e-8);
}

TEST_F(Examples, RubberStoresTheAreaUnderItsCurve) {
  const nlohmann::json json = run_example("rubber");
  const nlohmann::json& curve = json["curve"];
  double work = 0;
  for (std::size_t n = 1; n < curve.size(); ++n) {
    work += (curve[n]["force"].get<double>() + curve[n - 1]["force"].get<double>()) / 2 *
            (curve[n]["displacement"].get<double>() - curve[n - 1]["displacement"].get<double>());
  }
  EXPECT_NEAR(work / json["strain_energy"].get<double>(), 1, 0.005);
  EXPECT_TRUE(results().contains("force_displacement.png"));
}

TEST_F(Examples, VowelsOfUnseenVoicesAreToldApart) {
  std::filesystem::copy(FIELDGRAD_EXAMPLES "/vowels/problem.toml", folder.path());
  const Outcome outcome = call("run problem.toml --output out",
                               "python3 '" FIELDGRAD_EXAMPLES "/vowels/synthesise.py' sounds &&");
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_EQ(result()["test"]["recordings"], 150);
  EXPECT_GE(result()["test"]["accuracy"], 0.9);
}

}  // namespace
}  // namespace fieldgrad
