# Everything that scripts/demo and scripts/test need except SystemC, for a machine on which you are
# not root. docs/learning/installing.md says how to use it.
name: weft
channels:
  - conda-forge
  - nodefaults
dependencies:
  # To build
  - binutils
  - gcc
  - gxx
  - cmake >=3.21
  - ninja
  - ccache
  - pkg-config
  - nodejs # its npm fetches Chart.js
  - cli11
  - fmt
  - libpcap
  - lz4-c
  - nlohmann_json
  - tomlplusplus
  - verilator >=5
  - zlib
  # To test
  - doxygen
  - git
  - gmock
  - graphviz
  - gtest
  - gtkwave
  - iverilog
  - markdown-it-py
  - python >=3.11
  - scapy
