# @package _global_
# sweep_parameters: the four variants on SBI.
defaults:
  - override /dataset: sbi
  - override /method: semantic
  - override /segmenter: ade20k
