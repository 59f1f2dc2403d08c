#include "io/table/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "io/words.hpp"

namespace fieldgrad::table {
namespace {

enum class Measure { length, pixels, temperature };

struct Unit {
  Measure measure;
  double size = 1;  // Lengths are in nanometres, so that their ratios are rounded once.
};

std::optional<Unit> unit_called(std::string_view text) {
  using enum Measure;
  static const std::map<std::string_view, Unit> units{
      {"nm", {length, 1}},        {"um", {length, 1e3}},      {"\u00B5m", {length, 1e3}},
      {"\u03BCm", {length, 1e3}}, {"micron", {length, 1e3}},  {"microns", {length, 1e3}},
      {"mm", {length, 1e6}},      {"cm", {length, 1e7}},      {"m", {length, 1e9}},
      {"in", {length, 25.4e6}},   {"inch", {length, 25.4e6}}, {"px", {pixels}},
      {"pix", {pixels}},          {"pixel", {pixels}},        {"pixels", {pixels}},
      {"vox", {pixels}},          {"voxel", {pixels}},        {"voxels", {pixels}},
      {"k", {temperature}},       {"°c", {temperature}},      {"degc", {temperature}}};
  const auto found = units.find(lower_case(text));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

bool is_listed(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::ranges::count(keys, key) > 0;
}

// Whether `key` is `letter` with one of `words` before or after it.
bool joins(std::string_view key, char letter, std::initializer_list<std::string_view> words) {
  return (key.starts_with(letter) && is_listed(key.substr(1), words)) ||
         (key.ends_with(letter) && is_listed(key.substr(0, key.size() - 1), words));
}

}  // namespace

Name::Name(std::string_view cell) : text(cell), stem(cell) {
  const bool bracketed = cell.ends_with(']') || cell.ends_with(')');
  const std::size_t cut = cell.find_last_of(bracketed ? "[(" : " _/");
  if (cut != std::string_view::npos && (bracketed || unit_called(cell.substr(cut + 1)))) {
    stem = trimmed(cell.substr(0, cut), " _/");
    unit = unit_in(cell.substr(cut + 1));
  }
  key = key_of(stem);
}

std::string key_of(std::string_view text) {
  std::string key = lower_case(text);
  std::erase_if(key, [](char letter) { return trimmed({&letter, 1}, " _-.:").empty(); });
  return key;
}

std::string some_of(const std::vector<std::string>& names) {
  if (names.size() <= 20) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{}, ... {}", fmt::join(names.begin(), names.begin() + 10, ", "),
                     fmt::join(names.end() - 3, names.end(), ", "));
}

// VIC-2D's x_c and u_c, and stereo DICe's MODEL_ columns, stand beside the same in pixels. Knowing
// both makes the file ambiguous, where the pixels would otherwise be taken unasked.
bool is_usual_for(std::string_view role, const Name& name) {
  const std::string_view key = name.key;
  if (role == "temperature") {
    return is_listed(key, {"t", "temp", "temperature", "tc", "tempc", "temperaturec"});
  }
  const char axis = role.back();
  if (role.size() == 1) {
    return joins(key, axis,
                 {"", "0", "c", "ref", "undf", "pos", "position", "coor", "coord", "coordinate",
                  "coordinates", "modelcoordinate", "modelcoordinates"});
  }
  return joins(key, axis, {"u", "d", "disp", "displacement", "modeldisplacement"}) ||
         joins(key, "uvw" [axis - 'x'], {
           "", "c", "disp", "displacement", "disphorizontaldisplacement",
               "dispverticaldisplacement", "dispoutofplane"
         });
}

bool is_unit(std::string_view cell) {
  // Of parameters, also before more, as in N/mm. They are never converted.
  const std::string_view first = cell.substr(0, cell.find_first_of("/* "));
  const bool of_parameter = cell != "N/A" && cell != "N/a" &&
                            is_listed(first, {"Pa", "kPa", "MPa", "GPa", "bar", "psi", "ksi", "N",
                                              "kN", "MN", "lbf", "W", "kW", "kg", "deg", "rad"});
  return of_parameter || unit_called(cell) || cell.starts_with('[') || cell.starts_with('(');
}

std::string unit_in(std::string_view cell) { return std::string(trimmed(cell, " []()-")); }

std::optional<double> conversion(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  const std::optional<Unit> one = unit_called(from);
  const std::optional<Unit> other = unit_called(to);
  if (!one || !other || one->measure != other->measure) return std::nullopt;
  return one->size / other->size;
}

}  // namespace fieldgrad::table
