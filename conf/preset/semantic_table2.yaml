# @package _global_
# estimate_priors: the paper's universal priors, on the labelled videos that are public.
defaults:
  - override /segmenter: ade20k

datasets: [sbmnet, sbi]
