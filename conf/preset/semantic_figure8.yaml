# @package _global_
# sweep_parameters: CV+U on SBI+SBMnet-GT, which gave the default N and S.
defaults:
  - override /method: semantic
  - override /segmenter: ade20k

datasets: [sbmnet, sbi]
method:
  score: cv
  priors: universal
