#pragma once

#include "sim/io/import/importer.hpp"

// The rows of `importers()`. Each is defined in a file of its own.

namespace stepsim {

extern const Importer hugging_face_importer;

}  // namespace stepsim
