#pragma once

#include <optional>
#include <string>

#include <weft/calibrate/calibration.hpp>
#include <weft/characterize/characterization.hpp>
#include <weft/rtl_comparison/rtl_comparison.hpp>
#include <weft/sizing/headroom_study.hpp>
#include <weft/sizing/sizing.hpp>
#include <weft/sweep/slurm.hpp>
#include <weft/zoom/zoom.hpp>

namespace weft {

struct StudyOptions {
  int jobs = 1;
  std::optional<std::string> out_folder{};
  bool json = false;
};

// Each prints its results and returns the exit status, or throws InputError.
int size_command(Sizing::Request request, const StudyOptions& options);
int headroom_command(HeadroomStudy::Request request, const StudyOptions& options);
int characterize_command(Characterization::Request request, const StudyOptions& options);
int compare_rtl_command(RtlComparison::Request request, const StudyOptions& options);
int calibrate_command(Calibration::Request request, const StudyOptions& options);
int zoom_command(Zoom::Request request, const StudyOptions& options);
int sweep_command(Sweep::Request request, int jobs, std::optional<SlurmOptions> slurm);

}  // namespace weft
