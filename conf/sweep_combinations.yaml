defaults:
  - job
  - dataset: null
  - cluster: default
  - _self_

masks: null       # a folder with a folder or an archive per algorithm
counts: null      # where pattern counts are kept; null: <output>/counts
max_size: 9       # algorithms in one combination
top: 10           # selections kept per strategy and size
held_out_size: 5  # max_size for the F1 on new categories; 0: skip it
averaging: cdnet  # or summarization
algorithms: []    # the ones to combine; []: all in masks
require: []       # search only selections that contain these
compare: []       # score and draw these, but do not combine them
