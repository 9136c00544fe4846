# @package _global_
# sweep_combinations: the combination paper's search.
defaults:
  - override /dataset: cdnet

max_size: 9
averaging: cdnet
