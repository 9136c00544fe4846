# @package _global_
# generate_all: MP+U on SBMnet, for its web site.
defaults:
  - override /dataset: sbmnet
  - override /method: semantic
  - override /segmenter: ade20k

method:
  n: 3
  s: 90
  s_short: 4
  score: mp
submission: true
