// What the program prints for people.
#pragma once

#include "fieldgrad/fenn/check.hpp"
#include "fieldgrad/fenn/solve.hpp"
#include "job/job.hpp"

namespace fieldgrad::cli {

/// One line of a summary: a heading, and its text in a column beside it.
void print_line(std::string_view heading, std::string_view text);
void print_heading(const Job& job, const Device& device, const std::string& domain);
void print_notes(const std::vector<std::string>& notes);

// `grid` is empty for a mesh.
void print_summary(const Job& job, const Device& device, const Grid& grid,
                   const SolveFigures& solution);
void print_summary(const Job& job, const Device& device, const Adapted& result);
void print_summary(const Job& job, const Device& device, const Homogenized& result);
void print_summary(const Job& job, const Device& device, const Grid& grid,
                   const Identification& result);
void print_summary(const Job& job, const Device& device, const Outline& outline);

/// `fit` may be null.
void print_summary(const Job& job, const Device& device, const WaveOutline& outline,
                   const FitResult* fit);

}  // namespace fieldgrad::cli
