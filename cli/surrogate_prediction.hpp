#pragma once

#include "fieldgrad/surrogate/surrogate.hpp"

namespace fieldgrad::cli {

/// Prints each row's least and greatest values. Unless `output` is empty, it writes the whole
/// fields into that folder.
void predict_fields(const std::filesystem::path& file,
                    const std::vector<std::filesystem::path>& inputs,
                    const std::string& device_name, const std::filesystem::path& output,
                    bool extrapolate);

}  // namespace fieldgrad::cli
