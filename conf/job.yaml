# Shared by every job. Hydra itself leaves no files behind.
defaults:
  - _self_
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

data: null  # the folder of datasets; null: $LABGEN_DATA, else ./data
output: null  # where the results go; null: outputs/<job>/<dataset>

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${oc.env:LABGEN_HYDRA_SCRATCH}
