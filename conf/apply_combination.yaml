defaults:
  - job
  - dataset: null  # given one, only its scored frames are combined
  - cluster: default
  - _self_

combiner: null  # a file from a sweep's winners/
masks: null  # a folder with a folder or an archive of masks per algorithm
