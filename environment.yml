# The compiler and libraries, for people without root:
#   conda env create -f environment.yml && conda activate stepsim && ./dev demo
# ./dev then installs no system packages. It still keeps its Python tools in .venv.
name: stepsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.21
  - ninja
  - catch2
  - cli11
  - eigen
  - fast_float
  - fmt
  - hdf5
  - libboost-devel
  - nlohmann_json
  - protozero
  - pugixml
  - rapidjson
  - simdjson
  - tomlplusplus
  - yaml-cpp
  - zlib
  - python >=3.11,<3.15  # The newest Python often has no wheels of h5py yet.
