// All of the library. See docs/cpp.md.
#pragma once

#include "fieldgrad/error.hpp"
#include "fieldgrad/fenn/check.hpp"
#include "fieldgrad/fenn/homogenize.hpp"
#include "fieldgrad/fenn/solve.hpp"
#include "fieldgrad/io/image.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/vti.hpp"
#include "fieldgrad/model/image_ops.hpp"
