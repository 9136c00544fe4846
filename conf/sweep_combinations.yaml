defaults:
  - job
  - dataset: null
  - cluster: default
  - _self_

masks: null  # a folder with a folder or an archive of masks per algorithm
counts: null  # where pixel counts are kept, which sweeps can share; null: <output>/counts
max_size: 9  # the most algorithms in one combination, up to 16
top: 10  # how many selections to keep per strategy and size
held_out_size: 5  # max_size for the F1 on new categories; 0 skips it
averaging: cdnet  # how videos' scores are averaged: cdnet or summarization
algorithms: []  # the ones to combine; []: all in masks
require: []  # search only selections that contain these; the best F1 with none of them is reported too
compare: []  # names in masks to score and draw, but not to combine
