// How much work a job is, as far as its file tells.
#pragma once

#include "job/job.hpp"

namespace fieldgrad::cli {

/// How many ranks it can keep busy: its shots, load cases or samples, or else one.
Index pieces_of(const Job& job);

/// A guess at what one core would take for the part that a GPU could do. It may be off by a factor
/// of ten. It is zero if the job is invalid, since a CPU refuses that as well.
double core_seconds_of(const Job& job);
/// To find a classifier's responses.
double core_seconds_of(const Design& design);

}  // namespace fieldgrad::cli
