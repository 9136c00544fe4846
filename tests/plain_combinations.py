"""The combination strategies pixel by pixel, in exact fractions.

A video is (category, name, frames, pixels), and a pixel is (is foreground, the algorithms' outputs).
"""

from fractions import Fraction


def weights(videos):
    categories = [category for category, *_ in videos]
    return [Fraction(1, len(set(categories)) * categories.count(category)) for category in categories]


def learning_set(videos):
    pixels = []
    for category in {category for category, *_ in videos}:
        pixels += min((v for v in videos if v[0] == category), key=lambda v: (v[2], v[1]))[3]
    return pixels


def scorer(strategy, selection, videos):
    learning = learning_set(videos)

    def share(condition):
        labels = [label for label, outputs in learning if condition(outputs)] or [x for x, _ in learning]
        return Fraction(sum(labels), len(labels))

    def score(y):
        if strategy == "bks":
            return share(lambda outputs: all(outputs[a] == y[a] for a in selection))
        if strategy == "averaged_bayes":
            return sum(share(lambda outputs, a=a: outputs[a] == y[a]) for a in selection) / len(selection)
        return Fraction(sum(y[a] for a in selection), len(selection))

    return score


def performance(says_foreground, videos, averaging):
    """F1, TPR and FPR."""
    matrices = []
    for *_, pixels in videos:
        pairs = [(label, int(says_foreground(outputs))) for label, outputs in pixels]
        matrices.append([Fraction(pairs.count(p), len(pairs)) for p in ((0, 0), (0, 1), (1, 0), (1, 1))])

    def mean(rows):
        return [
            sum(w * x for w, x in zip(weights(videos), column, strict=True))
            for column in zip(*rows, strict=True)
        ]

    def indicators(tn, fp, fn, tp):
        return [2 * tp / (2 * tp + fp + fn), tp / (tp + fn), fp / (fp + tn)]

    return mean([indicators(*m) for m in matrices]) if averaging == "cdnet" else indicators(*mean(matrices))


def combiners(strategy, selection, videos):
    """Each as a function of the outputs, from the highest threshold down."""
    score, scores = scorer(strategy, selection, videos), {}
    for pattern in range(1 << len(selection)):
        y = {algorithm: pattern >> bit & 1 for bit, algorithm in enumerate(selection)}
        scores[tuple(y.values())] = score(y)
    thresholds = sorted(set(scores.values()), reverse=True)
    thresholds = [Fraction(1, 2)] if strategy == "majority_vote" else thresholds[:-1] or thresholds
    return [lambda y, t=t: scores[tuple(y[a] for a in selection)] >= t for t in thresholds]
