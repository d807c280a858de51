#pragma once

#include "sim/io/yaml/tree.hpp"

namespace stepsim {

bool is_hugging_face_config(const Tree& file);

/// The keys of a `model` for a Hugging Face config.json. Throws for an architecture that it does not know.
Tree model_from_hugging_face(const Tree& file, Warnings& warnings);

}  // namespace stepsim
