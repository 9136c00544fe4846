"""Segmenters, the CV and MP motion scores, priors and their estimators."""
