// Between a survey's traces and SEG-Y. Depth is the grid's last axis.
#pragma once

#include "fieldgrad/fdrnn/survey.hpp"
#include "fieldgrad/io/segy.hpp"

namespace fieldgrad {

/// Traces (shot, receiver, sample), with NaN where there are none or they are dead or all zero. If
/// the survey has no shots, no step or no samples, it takes the file's; if it has, they must agree
/// with it, but for fewer samples. It adds to `notes`, and throws InputError.
NdArray gathers_of(const Segy& segy, int dimension, Survey& survey,
                   std::vector<std::string>& notes);

/// With each trace's receiver, and its shot's first source.
Segy segy_of(const Survey& survey, const NdArray& traces);

}  // namespace fieldgrad
