defaults:
  - job
  - dataset: null
  - cluster: default
  - _self_

results: []       # folders or archives of backgrounds, or of masks
masks: null       # a folder of such, as for sweep_combinations
published: false  # also list the paper's Tables 4 to 6
