defaults:
  - job
  - dataset: null
  - cluster: default
  - _self_

results: []  # folders or archives of backgrounds, or of masks
masks: null  # a folder with a folder or an archive of masks per algorithm
published: false  # also list the semantic paper's Tables 4 to 6
