defaults:
  - job
  - dataset: null
  - method: null  # labgen_p, semantic or custom; null: labgen_p and the four semantic variants
  - segmenter: dino
  - cluster: default
  - _self_

method:
  n: null  # a list of the values of N to try; null: 1 to 50, and inf
  s: null  # try every S from 1 to this, up to 1,000; null: 201
  score: null  # cv or mp; null: both
  priors: null  # universal, scene or a file; null: universal and scene
universal_priors: universal  # a file of priors to use in place of the shipped ones
datasets: []  # several datasets in place of dataset, each in <data>/<name>
include: []  # like dataset.include, over all of them; dataset/category/name also matches
exclude: []  # like dataset.exclude, over all of them
