"""SBMnet's results over all 79 videos on 6 May 2018, from Tables 4 to 6 of the LaBGen-P-Semantic paper."""

from labgen_ray.scoring.metrics import Metrics

CV_U, MP_U = "LaBGen-P-Semantic (CV+U)", "LaBGen-P-Semantic (MP+U)"

METRICS = {
    "LaBGen-OF": Metrics(6.1897, 0.0566, 0.0232, 0.9412, 29.8957, 30.7006),
    "MSCL": Metrics(5.9545, 0.0524, 0.0171, 0.9410, 30.8952, 31.7049),
    "BEWiS": Metrics(6.7094, 0.0592, 0.0266, 0.9282, 28.7728, 29.6342),
    "LaBGen": Metrics(6.7090, 0.0631, 0.0265, 0.9266, 28.6396, 29.4668),
    CV_U: Metrics(7.3890, 0.0761, 0.0357, 0.9267, 28.5050, 29.3829),
    MP_U: Metrics(7.9731, 0.0820, 0.0394, 0.9212, 28.3234, 29.1992),
    "LaBGen-P": Metrics(7.0738, 0.0706, 0.0319, 0.9278, 28.4660, 29.3196),
    "Temporal median": Metrics(8.2761, 0.0984, 0.0546, 0.9130, 27.5364, 28.4434),
    "SC-SOBS-C4": Metrics(7.5183, 0.0711, 0.0242, 0.9160, 27.6533, 28.5601),
    "MAGRPCA": Metrics(8.3132, 0.0994, 0.0567, 0.9401, 28.4556, 29.3152),
    "TMFG": Metrics(9.4020, 0.1051, 0.0566, 0.9043, 27.1347, 28.0530),
    "Photomontage": Metrics(7.1950, 0.0686, 0.0257, 0.9189, 28.0113, 28.8719),
}

TABLE_4 = {
    "LaBGen-OF": (4.88, 2.17),
    "MSCL": (5.25, 1.17),
    "BEWiS": (6.50, 4.33),
    "LaBGen": (8.38, 5.00),
    CV_U: (8.38, 7.67),
    "LaBGen-P": (9.25, 6.67),
    "Temporal median": (9.63, 12.67),
    "SC-SOBS-C4": (10.63, 9.00),
    "MAGRPCA": (10.63, 10.33),
    "TMFG": (10.88, 15.67),
    "Photomontage": (11.88, 7.67),
}
"""The ranking across categories and the average ranking, in a larger field than these."""

TABLE_5 = {
    "LaBGen-OF": (4.88, 2.17),
    "MSCL": (5.25, 1.17),
    "BEWiS": (6.63, 4.33),
    "LaBGen": (8.25, 4.83),
    MP_U: (8.75, 9.17),
    "LaBGen-P": (9.13, 6.33),
    "Temporal median": (9.63, 12.67),
    "MAGRPCA": (10.63, 10.00),
    "SC-SOBS-C4": (10.75, 8.83),
    "TMFG": (10.88, 15.67),
    "Photomontage": (11.88, 7.67),
}

TABLE_6_COLUMNS = (
    *("rank of CV+U", "LaBGen-P beside it", "rank of MP+U", "LaBGen-P beside that"),
    *("CQM of CV+U", "CQM of MP+U", "CQM of LaBGen-P"),
)
TABLE_6 = {
    "Basic": (6.33, 6.67, 7.33, 6.50, 33.5776, 33.5317, 33.8797),
    "Intermittent Motion": (1.33, 3.83, 2.33, 3.83, 33.5830, 32.8462, 32.7260),
    "Clutter": (5.83, 9.33, 5.83, 9.33, 30.7288, 30.6027, 29.1305),
    "Jitter": (8.83, 6.67, 9.83, 6.67, 26.0662, 25.8366, 26.2834),
    "Illumination Changes": (21.33, 9.17, 23.50, 9.17, 22.3803, 21.6238, 26.3522),
    "Background Motion": (1.00, 12.33, 1.00, 12.33, 28.0108, 28.1119, 26.5748),
    "Very Long": (22.67, 17.50, 21.50, 17.83, 28.6867, 29.3482, 29.1409),
    "Very Short": (1.33, 11.33, 1.67, 11.33, 32.0297, 31.6927, 30.4694),
}
